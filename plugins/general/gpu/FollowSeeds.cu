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

  /// What the lanes that test the hits of a window need of its owner.
  struct alignas(16) Owner {
    Gate gate;
    std::uint32_t ownPlace;
  };

  struct Storage {
    Owner owners[kWarpSize];
    WarpScanner::Storage scanner;
    WarpQueue<Gated>::Storage gated;
    /// Of each lane's best hit: its odds, then the complement of its number.
    atomic::Key64 best[kWarpSize];
    std::uint32_t bestPlace[kWarpSize];
  };

  HS_DEVICE_INLINE WholeWarp(const FollowSeeds& kernel, Storage& storage) : k_(kernel), shared_(storage) {}

  static HS_DEVICE_INLINE bool any(bool condition) { return anyLane(condition); }

  template <class LevelAt>
  HS_DEVICE_INLINE Searched search(const Filter& filter, const Area& area, const Gate& gate, Besides besides,
                                   LevelAt levelAt) const {
    const Grid& grid = k_.grid;
    __syncwarp();
    shared_.owners[lane()] = {gate, besides.place};
    shared_.best[lane()] = 0;
    shared_.bestPlace[lane()] = 0;
    // All lanes that have a window are in the same round.
    const bool again = anyLane(besides.again());
    // A bit for each owner.
    unsigned hidden = 0;
    unsigned more = 0;
    WarpScanner scanner;
    scanner.load(shared_.scanner, area);
    WarpQueue<Gated> queue(shared_.gated);
#pragma unroll 1
    for (;;) {
#pragma unroll 1
      while (!queue.full() && scanner.goesOn(shared_.scanner, grid, again)) {
        const Dealt hit = scanner.deal(shared_.scanner);
        const Spot spot = grid.spots[hit.has ? hit.index : 0];
        const Owner own = shared_.owners[hit.owner];
        queue.push(own.gate.holds(spot) && hit.has && hit.index != own.ownPlace, {hit.owner, hit.index});
      }
      if (queue.empty()) break;
      Gated hit{};
      bool has = queue.pop(hit);
      const Point point = grid.pointAt(hit.place);
      const std::uint32_t number = grid.traits[hit.place].number();
#pragma unroll 1
      for (std::uint32_t i = 0; anyLane(i < besides.levels); ++i) {
        has &= areApart(point.disc != 0 ? point.z : point.r,
                        ofLane(i < besides.levels ? levelAt(i) : INFINITY, hit.owner));
      }
      const Match match = matchOf(ofLane(filter, hit.owner), point);
      const bool taken = point.size < 0;
      if (has && taken && FollowSeeds::mayHide(match)) hidden |= 1U << hit.owner;
      has &= !taken && match.odds > 0;
      const atomic::Key64 key = atomic::Key64{__float_as_uint(match.odds)} << 32 | ~number;
      if (has && atomicMax(&shared_.best[hit.owner], key) != 0) more |= 1U << hit.owner;
      __syncwarp();
      if (has && shared_.best[hit.owner] == key) shared_.bestPlace[hit.owner] = hit.place;
      __syncwarp();
    }
    return {{__uint_as_float(shared_.best[lane()] >> 32), shared_.bestPlace[lane()], hasOwnBit(hidden)},
            hasOwnBit(more)};
  }

 private:
  template <class T>
  static HS_DEVICE_INLINE T ofLane(const T& value, std::uint32_t from) {
    return cub::ShuffleIndex<kWarpSize>(value, static_cast<int>(from), kWholeWarp);
  }

  /// Whether any lane has set this one's bit.
  static HS_DEVICE_INLINE bool hasOwnBit(unsigned bits) {
#if __CUDA_ARCH__ >= 800
    bits = __reduce_or_sync(kWholeWarp, bits);
#else
    for (unsigned step = kWarpSize / 2; step != 0; step /= 2) bits |= __shfl_xor_sync(kWholeWarp, bits, step);
#endif
    return (bits >> lane() & 1) != 0;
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
