// Each lane follows a seed, and all share the search of their windows.

#include <cub/util_ptx.cuh>

#include "gpu/FollowOne.h"
#include "gpu/WarpQueue.cuh"
#include "gpu/WarpScanner.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel::general {
namespace {

class WholeWarp {
 public:
  /// A hit within the gate of a lane.
  struct alignas(8) Gated {
    std::uint32_t owner;
    std::uint32_t place;
  };

  struct Storage {
    WarpScanner::Storage scanner;
    WarpQueue<Gated>::Storage gated;
    /// Of each lane's best hit: its odds, then the complement of its number.
    atomic::Key64 best[kWarpSize];
  };

  HS_DEVICE_INLINE WholeWarp(const FollowSeeds& kernel, Storage& storage) : k_(kernel), shared_(storage) {}

  static HS_DEVICE_INLINE bool any(bool condition) { return anyLane(condition); }

  template <class LevelAt>
  HS_DEVICE_INLINE Sighting search(const Filter& filter, const Area& area, const Gate& gate, bool again,
                                   std::uint32_t levels, LevelAt levelAt) const {
    const Grid& grid = k_.grid;
    shared_.best[lane()] = 0;
    unsigned hidden = 0;
    WarpScanner scanner;
    scanner.load(shared_.scanner, area);
    WarpQueue<Gated> queue(shared_.gated);
#pragma unroll 1
    for (;;) {
#pragma unroll 1
      while (!queue.full() && scanner.goesOn(shared_.scanner, grid, again)) {
        const Dealt hit = scanner.deal(shared_.scanner);
        const Spot spot = grid.spots[hit.has ? hit.index : 0];
        queue.push(ofLane(gate, hit.owner).holds(spot) && hit.has, {hit.owner, hit.index});
      }
      if (queue.empty()) break;
      Gated hit{};
      bool has = queue.pop(hit);
#pragma unroll 1
      for (std::uint32_t i = 0; anyLane(i < levels); ++i) {
        const float level = ofLane(i < levels ? levelAt(i) : INFINITY, hit.owner);
        has = has && areApart(k_.levelOf(hit.place), level);
      }
      if (!anyLane(has)) continue;
      const Match match = matchOf(ofLane(filter, hit.owner), grid.pointAt(hit.place));
      const bool taken = grid.spots[hit.place].size < 0;
      if (has && taken && FollowSeeds::mayHide(match)) hidden |= 1U << hit.owner;
      if (has && !taken && match.odds > 0) {
        atomicMax(&shared_.best[hit.owner],
                  atomic::Key64{__float_as_uint(match.odds)} << 32 | ~grid.traits[hit.place].number());
      }
      __syncwarp();
    }
    const atomic::Key64 best = shared_.best[lane()];
    return {__uint_as_float(best >> 32), best != 0 ? grid.placeOfNumber[~static_cast<std::uint32_t>(best)] : 0,
            (warpOr(hidden) >> lane() & 1) != 0};
  }

 private:
  template <class T>
  static HS_DEVICE_INLINE T ofLane(const T& value, std::uint32_t from) {
    return cub::ShuffleIndex<kWarpSize>(value, static_cast<int>(from), kWholeWarp);
  }

  static HS_DEVICE_INLINE unsigned warpOr(unsigned bits) {
    HS_UNROLL
    for (unsigned step = kWarpSize / 2; step != 0; step /= 2) bits |= __shfl_xor_sync(kWholeWarp, bits, step);
    return bits;
  }

  const FollowSeeds& k_;
  Storage& shared_;
};

}  // namespace

HS_DEVICE void FollowSeeds::onDevice(const KernelContext& context) const {
  static_assert(kThreads == kWarpSize);
  __shared__ WholeWarp::Storage storage;
  const FollowOne follower(*this, WholeWarp(*this, storage));
  const std::uint32_t size = seeds.size();
  for (std::uint32_t i = eventThread(); i - lane() < size; i += eventThreads()) {
    follower.follow(i < size, i < size ? seeds[i] : 0, context);
  }
}

}  // namespace hitstream::pixel::general

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::general::FollowSeeds)
