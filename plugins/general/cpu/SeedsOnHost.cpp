// The middle hits of a zone go through each of its links together, so that the layers are the same for all lanes.

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "FindSeeds.h"
#include "cpu/UnusedHits.h"
#include "hitstream/kernel/Scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/SeedsOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/Scan-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::general::HWY_NAMESPACE {
namespace {

class Seeder {
 public:
  HWY_NOINLINE void run(const FindSeeds& kernel) {
    k_ = kernel;
    unused_ = storage_.fill(k_.grid, kLanes);
    sortByZone();
    for (std::uint32_t zone = 0; zone < k_.grid.plan.zones.size(); ++zone) {
      for (std::uint32_t first = zoneStart_[zone]; first < zoneStart_[zone + 1]; first += kMiddles) {
        takeMiddles(first, std::min(kMiddles, zoneStart_[zone + 1] - first));
        const Range links = k_.linksOf(zone);
        for (std::uint32_t link = links.begin; link < links.end; ++link) findPairs(k_.grid.plan.links[link]);
      }
    }
    judgeSeeds();
  }

 private:
  static constexpr std::uint32_t kMiddles = 128;
  static constexpr std::uint32_t kPairs = 128;
  static constexpr std::uint32_t kSeeds = 64;

  void sortByZone() {
    const Grid& grid = k_.grid;
    zoneStart_.assign(grid.plan.zones.size() + 2, 0);
    for (std::uint32_t zone = 0; zone < grid.plan.zones.size(); ++zone) {
      zoneStart_[zone + 2] = zoneStart_[zone + 1] + grid.unused[zone];
    }
    places_.resize(unused_.places.size());
    for (const std::uint32_t place : unused_.places) places_[zoneStart_[grid.traits[place].zone() + 1]++] = place;
  }

  void takeMiddles(std::uint32_t first, std::uint32_t size) {
    const Range links = k_.linksOf(k_.grid.traits[places_[first]].zone());
    middlePlaces_ = &places_[first];
    middleCount_ = links.begin == links.end ? 0 : size;
    for (std::uint32_t i = 0; i < middleCount_; ++i) {
      points_.set(i, k_.grid.pointAt(middlePlaces_[i]));
      keepScalar();
    }
    forRows(middleCount_, [&](std::size_t i, std::size_t /*lane*/) { middles_.set(i, middleOf(points_[i])); });
    for (std::uint32_t i = 0; i < middleCount_; ++i) {
      wholeMiddles_[i] = middles_[i];
      keepScalar();
    }
  }

  HWY_NOINLINE void findPairs(const Link link) {
    const EachLane outer(k_.grid.plan.surfaces[link.outer]);
    const Sheet sheet = k_.grid.sheets[link.outer];
    const Pass pass = k_.pass;
    forRows(middleCount_, [&](std::size_t i, std::size_t lane) {
      const Reach reach = reachOf(middles_[i], link, outer[lane], pass);
      reaches_.set(i, reach);
      outerPatches_.set(i, patchOf(reach.window, outer[lane], sheet));
    });
    const UnusedHits hits = unused_;
    outerRuns_.clear();
    for (std::uint32_t i = 0; i < middleCount_; ++i) {
      k_.grid.shortcuts[0].narrowedWindows += reaches_[i].share < 1 ? 1 : 0;
      outerRuns_.add(hits, sheet, outerPatches_[i], i);
    }
    found_.size = 0;
    for (const Run run : outerRuns_) {
      const Pairing pairing = reaches_[run.owner].pairing;
      found_.take(run, [&](std::size_t lane) {
        return mayPair(pairing, hits[run.begin + lane], pass.maxTip, pass.widest) ? 0 : kNoMatch;
      });
      if (found_.size >= kPairs - kLanes) findInnerHits(link);
    }
    findInnerHits(link);
  }

  HWY_NOINLINE void findInnerHits(const Link link) {
    const std::uint32_t size = std::exchange(found_.size, 0);
    const Spot* const spots = k_.grid.spots.data();
    const UnusedHits hits = unused_;
    for (std::uint32_t i = 0; i < size; ++i) found_.places[i] = hits.places[found_.places[i]];
    pairMiddles_.gather(size, [&](std::uint32_t i) -> auto& { return wholeMiddles_[found_.owners[i]]; });
    pairOuters_.gather(size, [&](std::uint32_t i) -> auto& { return spots[found_.places[i]]; });
    const EachLane inner(k_.grid.plan.surfaces[link.inner]);
    const EachLane outer(k_.grid.plan.surfaces[link.outer]);
    const Sheet sheet = k_.grid.sheets[link.inner];
    const Pass pass = k_.pass;
    const Beam beam = k_.grid.plan.beam;
    forRows(size, [&](std::size_t i, std::size_t lane) {
      const Pair pair = pairOf(pairMiddles_[i], pairOuters_[i], inner[lane], outer[lane], link.odds, pass, beam);
      expectations_.set(i, pair.expectation);
      Patch patch = patchOf(pair.window, inner[lane], sheet);
      patch.rows = pair.possible ? patch.rows : 0;
      innerPatches_.set(i, patch);
    });
    innerRuns_.clear();
    std::array<std::uint32_t, kPairs> possible;
    std::uint32_t count = 0;
    for (std::uint32_t i = 0; i < size; ++i) {
      possible[count] = i;
      count += innerPatches_[i].rows > 0 ? 1 : 0;
    }
    for (const std::uint32_t i : std::span(possible.data(), count)) innerRuns_.add(hits, sheet, innerPatches_[i], i);

    std::array<FindSeeds::Choice, kPairs> choices;
    const auto choose = [&] {
      for (std::uint32_t i = 0; i < matches_.size; ++i) {
        k_.consider(choices[matches_.owners[i]], matches_.misfits[i], hits.places[matches_.places[i]]);
      }
      matches_.size = 0;
    };
    for (const Run run : innerRuns_) {
      const Middle middle = pairMiddles_[run.owner];
      const Expectation expectation = expectations_[run.owner];
      matches_.take(run, [&](std::size_t lane) {
        return misfitOf(middle.x, middle.y, middle.z, expectation, hits[run.begin + lane]);
      });
      if (matches_.size >= kPairs - kLanes) choose();
    }
    choose();
    for (const std::uint32_t i : std::span(possible.data(), count)) {
      seeds_[seedCount_] = {choices[i].place, middlePlaces_[found_.owners[i]], found_.places[i], link.odds};
      seedCount_ += choices[i].misfit < kNoMatch ? 1 : 0;
      if (seedCount_ == kSeeds) judgeSeeds();
    }
  }

  HWY_NOINLINE void judgeSeeds() {
    const std::uint32_t size = std::exchange(seedCount_, 0);
    const Grid grid = k_.grid;
    for (std::uint32_t i = 0; i < size; ++i) {
      seedHits_[0].set(i, grid.pointAt(seeds_[i].inner));
      seedHits_[1].set(i, grid.pointAt(seeds_[i].middle));
      seedHits_[2].set(i, grid.pointAt(seeds_[i].outer));
      keepScalar();
    }
    forRows(size, [&](std::size_t i, std::size_t /*lane*/) {
      odds_[i] = oddsOfSeed(seedHits_[0][i], seedHits_[1][i], seedHits_[2][i], grid.plan.beam);
    });
    for (std::uint32_t i = 0; i < size; ++i) k_.offer(seeds_[i], odds_[i]);
  }

  FindSeeds k_{};
  UnusedHits::Storage storage_;
  UnusedHits unused_{};
  /// The unused hits, zone by zone.
  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> zoneStart_;

  const std::uint32_t* middlePlaces_ = nullptr;
  std::uint32_t middleCount_ = 0;
  Table<Point, kMiddles> points_;
  Table<Middle, kMiddles> middles_;
  std::array<Middle, kMiddles> wholeMiddles_{};
  Table<Reach, kMiddles> reaches_;
  Table<Patch, kMiddles, std::int32_t> outerPatches_;
  Runs<kLanes> outerRuns_;

  Matches<kLanes, kPairs> found_;
  Table<Middle, kPairs> pairMiddles_;
  Table<Spot, kPairs> pairOuters_;
  Table<Expectation, kPairs> expectations_;
  Table<Patch, kPairs, std::int32_t> innerPatches_;
  Runs<kFewLanes> innerRuns_;
  Matches<kFewLanes, kPairs> matches_;

  std::array<Seed, kSeeds> seeds_{};
  std::uint32_t seedCount_ = 0;
  std::array<Table<Point, kSeeds>, 3> seedHits_;
  std::array<float, kSeeds> odds_{};
};

void findSeeds(const FindSeeds& kernel) { threadScratch<Seeder>().run(kernel); }

}  // namespace
}  // namespace hitstream::pixel::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel::general {

HWY_EXPORT(findSeeds);

void FindSeeds::onHost(const KernelContext& /*context*/) const { HWY_DYNAMIC_DISPATCH(findSeeds)(*this); }

}  // namespace hitstream::pixel::general
#endif
