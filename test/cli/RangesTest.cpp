// How a job is shared out: its events among the ranks, and a machine's GPUs among those on it.

#include <algorithm>
#include <numeric>
#include <random>

#include "hitstream/base/Error.h"
#include "hitstream/job/detail/Devices.h"
#include "hitstream/ranges/RangePlan.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

struct ModelRank {
  double rate;
  unsigned inFlight;
  /// What each range costs beyond its events.
  double overheadSeconds;
};

constexpr ModelRank kCore{130, 1, 0.002};
constexpr ModelRank kGpu{70'000, 256, 0.004};

struct Played {
  std::vector<Range> ranges;
  double seconds = 0;
  double longestRangeSeconds = 0;
};

/// Plays a job on a model's clock. The time of a range varies by a tenth.
Played play(const std::vector<Range>& todo, const std::vector<ModelRank>& ranks, std::uint64_t fixedEvents = 0) {
  std::mt19937 random(static_cast<unsigned>(eventsIn(todo)));
  std::vector<unsigned> inFlight(ranks.size());
  std::ranges::transform(ranks, inFlight.begin(), &ModelRank::inFlight);
  RangePlan plan(todo, inFlight, fixedEvents);
  std::vector<double> freeAt(ranks.size());
  std::vector<std::pair<std::uint64_t, double>> last(ranks.size());
  Played played;
  while (true) {
    const auto rank = static_cast<unsigned>(std::ranges::min_element(freeAt) - freeAt.begin());
    if (last[rank].first != 0) plan.measured(rank, last[rank].first, last[rank].second);
    const Range range = plan.take(rank);
    if (range.events == 0) break;
    const double seconds = ranks[rank].overheadSeconds + static_cast<double>(range.events) / ranks[rank].rate *
                                                             std::uniform_real_distribution(0.9, 1.1)(random);
    last[rank] = {range.events, seconds};
    freeAt[rank] += seconds;
    played.ranges.push_back(range);
    played.longestRangeSeconds = std::max(played.longestRangeSeconds, seconds);
  }
  played.seconds = std::ranges::max(freeAt);
  return played;
}

/// The share of the ranks' joint rate that a job of this length reaches.
double efficiency(const std::vector<ModelRank>& ranks, double seconds) {
  double rate = 0;
  for (const ModelRank& rank : ranks) rate += rank.rate;
  return seconds / play({{0, static_cast<std::uint64_t>(rate * seconds)}}, ranks).seconds;
}

TEST_CASE("The ranges that are handed out fill the gaps exactly") {
  std::mt19937 random(GENERATE(range(0U, 100U)));
  const auto upTo = [&](unsigned most) { return std::uniform_int_distribution(0U, most)(random); };
  std::vector<Range> done;
  std::uint64_t events = 0;
  for (unsigned left = upTo(5); left != 0; --left) {
    done.push_back({events + upTo(1) * upTo(3000), 1 + upTo(500)});
    events = done.back().end();
  }
  events += upTo(1) * upTo(3000);
  std::vector<ModelRank> ranks(1 + upTo(4));
  for (ModelRank& rank : ranks) rank = upTo(2) == 0 ? kGpu : kCore;
  const std::uint64_t fixedEvents = upTo(1) * upTo(40);

  std::vector<Range> all = play(gapsBetween(done, events), ranks, fixedEvents).ranges;
  CHECK(std::ranges::is_sorted(all));
  if (fixedEvents != 0) CHECK(std::ranges::all_of(all, [&](const Range& one) { return one.events <= fixedEvents; }));
  all.insert(all.end(), done.begin(), done.end());
  std::ranges::sort(all);
  std::uint64_t next = 0;
  for (const Range& one : all) CHECK(std::exchange(next, one.end()) == one.first);
  CHECK(next == events);
}

TEST_CASE("Ranges that overlap or go beyond the job are refused") {
  CHECK_THROWS_AS(gapsBetween(std::vector<Range>{{0, 5}, {4, 2}}, 10), InputError);
  CHECK_THROWS_AS(gapsBetween(std::vector<Range>{{8, 3}}, 10), InputError);
}

TEST_CASE("In a model of a short job ranks of any speed finish together") {
  CHECK(efficiency(std::vector(16, kCore), 4) > 0.95);
  CHECK(efficiency({kGpu}, 4) > 0.95);
  CHECK(efficiency(std::vector(4, kGpu), 4) > 0.95);
  CHECK(efficiency({kCore, kCore, kGpu, kCore}, 4) > 0.95);
}

TEST_CASE("A long job has few ranges and none of much more than a minute") {
  constexpr std::uint64_t kSeconds = 36'000;
  const Played played = play({{0, 70'000 * kSeconds}}, {kGpu});
  CHECK(played.ranges.size() < kSeconds / 50);
  CHECK(played.longestRangeSeconds < 75);
}

TEST_CASE("The ranks of a machine use all its GPUs evenly") {
  CHECK(job::gpusOfRank({0, 1}, 3) == std::vector{0, 1, 2});
  CHECK(job::gpusOfRank({1, 2}, 4) == std::vector{2, 3});
  CHECK(job::gpusOfRank({3, 4}, 4) == std::vector{3});
  CHECK(job::gpusOfRank({2, 4}, 2) == std::vector{1});

  const unsigned ranks = GENERATE(range(1U, 18U));
  const unsigned gpus = GENERATE(range(1U, 10U));
  CAPTURE(ranks, gpus);
  std::vector<unsigned> users(gpus);
  std::vector<std::size_t> shares;
  for (unsigned rank = 0; rank < ranks; ++rank) {
    const std::vector<int> chosen = job::gpusOfRank({rank, ranks}, gpus);
    shares.push_back(chosen.size());
    for (const int gpu : chosen) ++users.at(static_cast<std::size_t>(gpu));
  }
  CHECK(std::accumulate(users.begin(), users.end(), 0U) == std::max(ranks, gpus));
  CHECK(std::ranges::min(users) >= std::max(1U, std::ranges::max(users) - 1));
  CHECK(std::ranges::min(shares) >= std::max<std::size_t>(1, std::ranges::max(shares) - 1));
}

}  // namespace
}  // namespace hitstream::test
