// Few links give many pairs, and few pairs a seed. So a warp queues each kind of work until all its lanes have some.

#include "FindSeeds.h"
#include "gpu/WarpQueue.cuh"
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

struct WarpStorage {
  WarpQueue<Opening>::Storage openings;
  WarpQueue<Couple>::Storage couples;
  WarpQueue<Seed>::Storage seeds;
};

class Seeder {
 public:
  HS_DEVICE_INLINE Seeder(const FindSeeds& kernel, WarpStorage& storage)
      : k_(kernel), openings_(storage.openings), couples_(storage.couples), seeds_(storage.seeds) {}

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
        if (place_ - lane() >= grid.size()) return false;
        if (place_ < grid.size() && grid.spots[place_].size >= 0) links_ = k_.linksOf(grid.traits[place_].zone());
      }
      openings_.push(links_.begin < links_.end, {place_, links_.begin});
      links_.begin += links_.begin < links_.end ? 1 : 0;
    }
    return true;
  }

  HS_DEVICE_INLINE void pair(bool has, Opening opening, bool last) {
    const Grid& grid = k_.grid;
    Middle middle{};
    Reach reach{};
    Cursor cursor{};
    float depth = 0;
    if (has) {
      const Link link = grid.plan.links[opening.link];
      const Surface& outer = grid.plan.surfaces[link.outer];
      middle = middleOf(grid.pointAt(opening.middle));
      reach = reachOf(middle, link, outer, k_.pass);
      narrowed_ += reach.share < 1 ? 1 : 0;
      depth = k_.depthToCut(outer);
      cursor = grid.open(link.outer, reach.window);
    }
    const float maxTip = k_.pass.maxTip;
    bool busy = true;
#pragma unroll 1
    while (busy || (last && !(couples_.empty() && seeds_.empty()))) {
#pragma unroll 1
      while (busy && !couples_.full()) {
        const bool more = grid.advance(cursor);
        busy = anyLane(more);
        couples_.push(more && mayPair(middle, reach, grid.spots[cursor.place], depth, maxTip), {opening, cursor.place});
      }
      const bool ending = last && !busy;
      if (couples_.full() || (ending && !couples_.empty())) findInnerHits();
      if (seeds_.full() || (ending && couples_.empty())) judgeSeeds();
    }
  }

  HS_DEVICE_INLINE void findInnerHits() {
    const Grid& grid = k_.grid;
    Couple couple{};
    FindSeeds::Choice best;
    float odds = 0;
    if (couples_.pop(couple)) {
      const Link link = grid.plan.links[couple.opening.link];
      const Middle middle = middleOf(grid.pointAt(couple.opening.middle));
      const Pair pair = pairOf(middle, grid.spots[couple.outer], grid.plan.surfaces[link.inner],
                               grid.plan.surfaces[link.outer], link.odds, k_.pass, grid.plan.beam);
      odds = link.odds;
      if (pair.possible) {
        for (Cursor cursor = grid.open(link.inner, pair.window); grid.advance(cursor);) {
          k_.consider(best, misfitOf(middle.x, middle.y, middle.z, pair.expectation, grid.spots[cursor.place]),
                      cursor.place);
        }
      }
    }
    seeds_.push(best.misfit < kNoMatch, {best.place, couple.opening.middle, couple.outer, odds});
  }

  HS_DEVICE_INLINE void judgeSeeds() {
    const Grid& grid = k_.grid;
    Seed seed{};
    if (!seeds_.pop(seed)) return;
    k_.offer(seed,
             oddsOfSeed(grid.pointAt(seed.inner), grid.pointAt(seed.middle), grid.pointAt(seed.outer), grid.plan.beam));
  }

  const FindSeeds& k_;
  WarpQueue<Opening> openings_;
  WarpQueue<Couple> couples_;
  WarpQueue<Seed> seeds_;
  /// This lane's middle hit, and the links that it has yet to queue.
  std::uint32_t place_ = eventThread() - eventThreads();
  Range links_{};
  std::uint32_t narrowed_ = 0;
};

}  // namespace

HS_DEVICE void FindSeeds::onDevice(const KernelContext& /*context*/) const {
  __shared__ WarpStorage storage[kThreads / kWarpSize];
  Seeder(*this, storage[threadIdx.x / kWarpSize]).run();
}

}  // namespace hitstream::pixel::general

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::general::FindSeeds)
