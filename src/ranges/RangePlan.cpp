#include "hitstream/ranges/RangePlan.h"

#include <algorithm>
#include <cmath>

#include "hitstream/base/Error.h"

namespace hitstream {
namespace {

/// The end of a range costs a few milliseconds, in which the slots drain.
constexpr double kShortestRangeSeconds = 0.025;
/// A kill loses the range at hand, but each range is a folder: so a long job takes longer ones.
constexpr double kUsualRangeSeconds = 2;
constexpr double kLongestRangeSeconds = 60;
constexpr double kShareOfTimeSoFar = 0.1;
/// Of a rank's fair share of what is left. The rest makes up for a rate that was misjudged.
constexpr double kShareOfRest = 0.5;
/// The smallest range fills the slots this often.
constexpr std::uint64_t kLeastRounds = 2;
/// A rate that was measured on a few events is not trusted with many.
constexpr double kMostGrowth = 8;
constexpr double kWeightOfOlderRanges = 0.5;
constexpr double kClockResolution = 1e-6;

}  // namespace

std::vector<Range> gapsBetween(std::span<const Range> done, std::uint64_t events) {
  std::vector<Range> gaps;
  std::uint64_t next = 0;
  for (const Range& range : done) {
    if (range.first < next || range.end() > events) {
      throw InputError("the range {}-{} overlaps another, or goes beyond the job's {} events", range.first, range.end(),
                       events);
    }
    if (range.first > next) gaps.push_back({next, range.first - next});
    next = range.end();
  }
  if (next < events) gaps.push_back({next, events - next});
  return gaps;
}

RangePlan::RangePlan(std::span<const Range> todo, std::span<const unsigned> inFlight, std::uint64_t fixedEvents,
                     std::uint64_t grain)
    : todo_(todo.begin(), todo.end()), left_(eventsIn(todo)), fixedEvents_(fixedEvents), grain_(grain) {
  for (const unsigned events : inFlight) paces_.push_back({events});
}

Range RangePlan::take(unsigned rank) {
  if (todo_.empty()) return {};
  Range& next = todo_.front();
  const std::uint64_t size = fixedEvents_ != 0 ? fixedEvents_ : sizeFor(paces_[rank]);
  const Range taken{next.first, std::min(next.events, (size + grain_ - 1) / grain_ * grain_)};
  next = {taken.end(), next.events - taken.events};
  if (next.events == 0) todo_.pop_front();
  left_ -= taken.events;
  return taken;
}

void RangePlan::measured(unsigned rank, std::uint64_t events, double seconds) {
  Pace& pace = paces_[rank];
  pace.events = kWeightOfOlderRanges * pace.events + static_cast<double>(events);
  pace.seconds = kWeightOfOlderRanges * pace.seconds + std::max(seconds, kClockResolution);
  pace.secondsInAll += seconds;
  pace.largest = std::max(pace.largest, events);
}

/// Ranks that are not measured yet count as the mean of the others.
double RangePlan::rateOfAll() const {
  double sum = 0;
  double known = 0;
  for (const Pace& pace : paces_) {
    if (pace.largest == 0) continue;
    sum += pace.rate();
    ++known;
  }
  return sum / known * static_cast<double>(paces_.size());
}

std::uint64_t RangePlan::sizeFor(const Pace& pace) const {
  const std::uint64_t least = kLeastRounds * pace.inFlight;
  if (pace.largest == 0) return std::clamp<std::uint64_t>(left_ / paces_.size(), 1, least);
  double seconds = std::clamp(kShareOfTimeSoFar * pace.secondsInAll, kUsualRangeSeconds, kLongestRangeSeconds);
  if (paces_.size() > 1) {
    seconds = std::clamp(kShareOfRest * static_cast<double>(left_) / rateOfAll(), kShortestRangeSeconds, seconds);
  }
  const double events = std::min(seconds * pace.rate(), kMostGrowth * static_cast<double>(pace.largest));
  return std::max(least, static_cast<std::uint64_t>(std::llround(events)));
}

}  // namespace hitstream
