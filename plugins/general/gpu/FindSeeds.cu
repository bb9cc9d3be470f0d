// Few links give many pairs, and few pairs a seed. So a warp queues each kind of work until all its lanes have some.

#include "FindSeeds.h"
#include "gpu/WarpQueue.cuh"
#include "gpu/WarpScanner.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel::general {
namespace {

struct alignas(8) Opening {
  std::uint32_t middle;
  std::uint32_t link;
};

struct Couple {
  Opening opening;
  std::uint32_t outer;
};

/// What the lanes that test the hits of a window need of its owner.
struct alignas(16) OuterWindow {
  Pairing pairing;
};

struct alignas(16) InnerWindow {
  Vector3 middle;
  Expectation expectation;
};

struct WarpStorage {
  OuterWindow outerWindows[kWarpSize];
  InnerWindow innerWindows[kWarpSize];
  Opening owners[kWarpSize];
  /// Of each inner window's best hit: its misfit, then its number.
  atomic::Key64 choices[kWarpSize];
  WarpScanner::Storage outerScanner;
  WarpScanner::Storage innerScanner;
  WarpQueue<Opening>::Storage openings;
  WarpQueue<Couple>::Storage couples;
  WarpQueue<Seed>::Storage seeds;
};

class Seeder {
 public:
  HS_DEVICE_INLINE Seeder(const FindSeeds& kernel, WarpStorage& storage)
      : k_(kernel), shared_(storage), openings_(storage.openings), couples_(storage.couples), seeds_(storage.seeds) {}

  HS_DEVICE_INLINE void run() {
    bool last = false;
#pragma unroll 1
    while (!last) {
      last = !findOpenings();
      Opening opening{};
      const bool has = openings_.pop(opening);
      pair(has, opening, last);
    }
    narrowed_ = warpSum(narrowed_);
    if (lane() == 0 && narrowed_ != 0) atomic::add(k_.grid.shortcuts[0].narrowedWindows, narrowed_);
  }

 private:
  /// Says whether there may be more than the queue has for one turn.
  HS_DEVICE_INLINE bool findOpenings() {
    const Grid& grid = k_.grid;
#pragma unroll 1
    while (!openings_.full()) {
      if (!anyLane(links_.begin < links_.end)) {
        place_ += eventThreads();
        if (!anyLane(place_ < grid.size())) return false;
        // Without a condition, the loads wait for memory together.
        const std::uint32_t place = min(place_, grid.size() - 1);
        const bool unused = grid.spots[place].size >= 0;
        links_ = k_.linksOf(grid.traits[place].zone());
        if (!unused || place != place_) links_ = {};
      }
      openings_.push(links_.begin < links_.end, {place_, links_.begin});
      links_.begin += links_.begin < links_.end ? 1 : 0;
    }
    return true;
  }

  HS_DEVICE_INLINE void pair(bool has, Opening opening, bool last) {
    const Grid& grid = k_.grid;
    Area window{};
    if (has) {
      const Link link = grid.plan.links[opening.link];
      const Surface& outer = grid.plan.surfaces[link.outer];
      const Reach reach = reachOf(middleOf(grid.pointAt(opening.middle)), link, outer, k_.pass);
      narrowed_ += reach.share < 1 ? 1 : 0;
      shared_.outerWindows[lane()] = {reach.pairing};
      shared_.owners[lane()] = opening;
      window = grid.areaOf(link.outer, reach.window);
    }
    WarpScanner scanner;
    scanner.load(shared_.outerScanner, window);
    bool busy = true;
#pragma unroll 1
    while (busy || (last && !(couples_.empty() && seeds_.empty()))) {
#pragma unroll 1
      while (!couples_.full() && (busy = scanner.goesOn(shared_.outerScanner, grid))) {
        const Dealt hit = scanner.deal(shared_.outerScanner);
        const OuterWindow own = shared_.outerWindows[hit.owner];
        const bool may = mayPair(own.pairing, grid.spots[hit.has ? hit.index : 0], k_.pass.maxTip, k_.pass.widest);
        couples_.push(hit.has && may, {shared_.owners[hit.owner], hit.index});
      }
      const bool ending = last && !busy;
      if (couples_.full() || (ending && !couples_.empty())) findInnerHits();
      if (seeds_.full() || (ending && couples_.empty())) judgeSeeds();
    }
  }

  HS_DEVICE_INLINE void findInnerHits() {
    const Grid& grid = k_.grid;
    Couple couple{};
    Area window{};
    float odds = 0;
    if (couples_.pop(couple)) {
      const Link link = grid.plan.links[couple.opening.link];
      const Middle middle = middleOf(grid.pointAt(couple.opening.middle));
      const Pair pair = pairOf(middle, grid.spots[couple.outer], grid.plan.surfaces[link.inner],
                               grid.plan.surfaces[link.outer], link.odds, k_.pass, grid.plan.beam);
      odds = link.odds;
      shared_.innerWindows[lane()] = {{middle.x, middle.y, middle.z}, pair.expectation};
      window = grid.areaOf(link.inner, pair.window);
      if (!pair.possible) window.patch.rows = 0;
    }
    constexpr atomic::Key64 kNone = ~atomic::Key64{0};
    shared_.choices[lane()] = kNone;
    WarpScanner scanner;
    scanner.load(shared_.innerScanner, window);
#pragma unroll 1
    while (scanner.goesOn(shared_.innerScanner, grid)) {
      const Dealt hit = scanner.deal(shared_.innerScanner);
      const InnerWindow own = shared_.innerWindows[hit.owner];
      const float misfit =
          misfitOf(own.middle.x, own.middle.y, own.middle.z, own.expectation, grid.spots[hit.has ? hit.index : 0]);
      // A misfit is not negative, so its bits are in its order.
      if (hit.has && misfit < kNoMatch) {
        atomicMin(&shared_.choices[hit.owner],
                  atomic::Key64{__float_as_uint(misfit)} << 32 | grid.traits[hit.index].number());
      }
      __syncwarp();
    }
    const atomic::Key64 best = shared_.choices[lane()];
    seeds_.push(best != kNone, {static_cast<std::uint32_t>(best), couple.opening.middle, couple.outer, odds});
  }

  HS_DEVICE_INLINE void judgeSeeds() {
    const Grid& grid = k_.grid;
    Seed seed{};
    if (!seeds_.pop(seed)) return;
    seed.inner = grid.placeOfNumber[seed.inner];
    k_.offer(seed,
             oddsOfSeed(grid.pointAt(seed.inner), grid.pointAt(seed.middle), grid.pointAt(seed.outer), grid.plan.beam));
  }

  const FindSeeds& k_;
  WarpStorage& shared_;
  WarpQueue<Opening> openings_;
  WarpQueue<Couple> couples_;
  /// Here the inner hit is given by its number.
  WarpQueue<Seed> seeds_;
  /// This lane's middle hit. Its neighbours go to other warps, so that all share the work of a jet.
  std::uint32_t place_ = lane() * gridDim.x + blockIdx.x - eventThreads();
  /// The links of that hit that have yet to be queued.
  Range links_{};
  std::uint32_t narrowed_ = 0;
};

}  // namespace

HS_DEVICE void FindSeeds::onDevice(const KernelContext& /*context*/) const {
  static_assert(kThreads == kWarpSize);
  __shared__ WarpStorage storage;
  Seeder(*this, storage).run();
}

}  // namespace hitstream::pixel::general

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::general::FindSeeds)
