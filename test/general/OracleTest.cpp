// The general finder against plain, slow ways of doing the same.

#include <hwy/targets.h>

#include <algorithm>
#include <random>
#include <set>

#include "general/support/Bench.h"
#include "gpu/FollowOne.h"
#include "hitstream/generator/HitGenerator.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

using namespace general;  // NOLINT(google-build-using-namespace)

/// The hits of a layer whose cells a window touches, by looking at every hit.
std::vector<std::uint32_t> hitsIn(const Grid& grid, std::uint32_t layer, const Window& window) {
  const Surface& surface = grid.plan.surfaces[layer];
  const Sheet sheet = grid.sheets[layer];
  const Patch patch = patchOf(window, surface, sheet);
  std::vector<std::uint32_t> places;
  for (std::uint32_t place = 0; place < grid.size(); ++place) {
    if (grid.traits[place].layer() != layer) continue;
    const Spot spot = grid.spots[place];
    const float turns = turnsOf(spot.x, spot.y);
    const float slope = spot.z / grid.traits[place].r;
    const Patch cell = patchOf({turns, turns, slope, slope}, surface, sheet);
    const auto row = static_cast<std::int32_t>(static_cast<std::uint32_t>(cell.firstRow - patch.firstRow) % sheet.rows);
    if (row < patch.rows && cell.firstColumn >= patch.firstColumn && cell.firstColumn < patch.endColumn) {
      places.push_back(place);
    }
  }
  return places;
}

void completePair(const FindSeeds& k, const Link& link, std::uint32_t place, std::uint32_t outer) {
  const Grid& grid = k.grid;
  const Middle middle = middleOf(grid.pointAt(place));
  const Pair pair = pairOf(middle, grid.spots[outer], grid.plan.surfaces[link.inner], grid.plan.surfaces[link.outer],
                           link.odds, k.pass, grid.plan.beam);
  if (!pair.possible) return;
  FindSeeds::Choice best;
  for (const std::uint32_t inner : hitsIn(grid, link.inner, pair.window)) {
    k.consider(best, misfitOf(middle.x, middle.y, middle.z, pair.expectation, grid.spots[inner]), inner);
  }
  if (best.misfit == kNoMatch) return;
  k.offer({best.place, place, outer, link.odds},
          oddsOfSeed(grid.pointAt(best.place), grid.pointAt(place), grid.pointAt(outer), grid.plan.beam));
}

void seedPlainly(const FindSeeds& k) {
  const Grid& grid = k.grid;
  for (std::uint32_t place = 0; place < grid.size(); ++place) {
    if (grid.spots[place].size < 0) continue;
    const Middle middle = middleOf(grid.pointAt(place));
    const Range links = k.linksOf(grid.traits[place].zone());
    for (const Link& link : std::span(grid.plan.links.data() + links.begin, links.end - links.begin)) {
      const Surface& outerLayer = grid.plan.surfaces[link.outer];
      const Reach reach = reachOf(middle, link, outerLayer, k.pass);
      grid.shortcuts[0].narrowedWindows += reach.share < 1 ? 1 : 0;
      for (const std::uint32_t outer : hitsIn(grid, link.outer, reach.window)) {
        if (mayPair(reach.pairing, grid.spots[outer], k.pass.maxTip, k.pass.widest))
          completePair(k, link, place, outer);
      }
    }
  }
}

struct OneLane {
  static bool any(bool condition) { return condition; }

  template <class LevelAt>
  Searched search(const Filter& filter, const Area& area, const Gate& gate, Besides besides, LevelAt levelAt) const {
    Sighting best;
    unsigned matches = 0;
    for (std::int32_t row = 0; row < area.patch.rows; ++row) {
      const Range range = k->grid.rangeOf(area.sheet, area.patch, row, besides.again());
      for (std::uint32_t place = range.begin; place < range.end; ++place) {
        const Point hit = k->grid.pointAt(place);
        bool allowed = gate.holds(k->grid.spots[place]) && place != besides.place;
        for (std::uint32_t i = 0; i < besides.levels; ++i)
          allowed &= areApart(hit.disc != 0 ? hit.z : hit.r, levelAt(i));
        if (!allowed) continue;
        const Match match = matchOf(filter, hit);
        k->consider(best, match, place);
        matches += hit.size >= 0 && match.odds > 0 ? 1 : 0;
      }
    }
    return {best, matches > 1};
  }

  const FollowSeeds* k;
};

/// In any order, as on a GPU.
void followEach(const FollowSeeds& k, const KernelContext& context) {
  std::shuffle(k.seeds.begin(), k.seeds.end(), std::mt19937(k.seeds.size()));
  for (const std::uint32_t seed : k.seeds) FollowOne(k, OneLane{&k}).follow(true, seed, context);
}

/// Finds the highest claim on each hit by comparing the candidates.
void settlePlainly(const SettleClaims& k) {
  if (k.phase == SettleClaims::Phase::Award) {
    for (std::uint32_t place = 0; place < k.grid.size(); ++place) {
      k.claims[place] = 0;
      for (const Candidate& track : k.candidates) {
        if (std::count(track.places, track.places + track.size, place) != 0) {
          k.claims[place] = std::max(k.claims[place], track.keyIn(k.round));
        }
      }
    }
  }
  for (std::uint32_t i = k.candidates.size(); i-- > 0;) k.settle(i);
}

/// Every window then holds its whole layer.
void sortIntoOneCell(const SortIntoGrid& k) {
  k.onHost({});
  for (Sheet& sheet : k.grid.sheets) {
    k.grid.cellStart[sheet.firstCell + 1] = k.grid.cellStart[sheet.firstCell + sheet.rows * sheet.columns];
    sheet.rows = sheet.columns = 1;
  }
}

TEST_CASE("every SIMD target finds the bytes of a plain search") {
  const char* const name = GENERATE("phase1", "trackml", "cms-phase2");
  CAPTURE(name);
  const generator::HitGenerator generator(shippedDetector(name));
  const Plan plan(generator.detector(), generator.detector().beam, kEverything);
  const generator::Event event = generator.simulate(7, 1, 4);
  const Finding expected = find(plan, event.hits, {.seed = seedPlainly, .follow = followEach, .settle = settlePlainly});
  REQUIRE(expected.tracks.size() > 50);
  REQUIRE(expected.shortcuts.droppedSeeds > 0);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    CHECK(find(plan, event.hits) == expected);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("the windows lose next to nothing against trying every hit") {
  const char* const name = GENERATE("phase1", "odd");
  CAPTURE(name);
  const generator::HitGenerator generator(shippedDetector(name));
  const Plan plan(generator.detector(), generator.detector().beam, kEverything);
  std::size_t tracks = 0;
  std::size_t same = 0;
  for (unsigned number = 1; number <= 10; ++number) {
    const generator::Event event = generator.simulate(8, number, 0, generator::Gun{.particles = 60, .pt = {0.45, 20}});
    const Finding expected = find(plan, event.hits, {.sort = sortIntoOneCell});
    REQUIRE(expected.shortcuts.crowdedWindows == 0);
    std::set<std::vector<std::uint32_t>> found;
    for (const FoundTrack& track : find(plan, event.hits).tracks) found.insert(track.hits);
    tracks += expected.tracks.size();
    for (const FoundTrack& track : expected.tracks) same += found.count(track.hits);
  }
  CHECK(tracks > 500);
  CHECK(100 * same >= 99 * tracks);
}

TEST_CASE("a crowd of hits is left out and counted, alike for many seeds and for one") {
  const generator::HitGenerator generator(shippedDetector("phase1"));
  const Plan plan(generator.detector(), generator.detector().beam, kEverything);
  generator::Event event = generator.simulate(9, 1, 0, generator::Gun{.particles = 30});
  const std::size_t clean = find(plan, event.hits).tracks.size();
  std::mt19937 random(9);
  std::uniform_real_distribution<double> offset(-0.01, 0.01);
  for (unsigned layer = 0; layer < 4; ++layer) {
    const double r = generator.detector().layers[layer].position;
    for (unsigned i = 0; i < 3000; ++i)
      event.hits.push_back({layer, 0, {r, r * offset(random), r * offset(random)}, {}, {}});
  }
  std::ranges::stable_sort(event.hits, {}, &generator::LayerHit::layer);
  const Finding found = find(plan, event.hits);
  CHECK(found.shortcuts.crowdedWindows > 0);
  CHECK(found.tracks.size() + 2 >= clean);
  CHECK(found == find(plan, event.hits, {.follow = followEach}));
}

}  // namespace
}  // namespace hitstream::test
