#pragma once

// Cooperation within a thread block. Every thread of the block must call the functions that take Threads.

#include <cstdint>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

#include "hitstream/kernel/Portable.h"

namespace hitstream {

inline constexpr unsigned kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xffffffffU;

HS_DEVICE_INLINE unsigned lane() { return threadIdx.x % kWarpSize; }
HS_DEVICE_INLINE unsigned lanesBelow() { return (1U << lane()) - 1; }

/// The start and step of a loop in which all the threads of an event share a range.
HS_DEVICE_INLINE std::uint32_t eventThread() { return blockIdx.x * blockDim.x + threadIdx.x; }
HS_DEVICE_INLINE std::uint32_t eventThreads() { return gridDim.x * blockDim.x; }

/// Calls f(i) for each i below `size`, spread over all the threads of an event. Warps rejoin after each item.
template <class F>
HS_DEVICE_INLINE void forEachInEvent(std::uint32_t size, F f) {
  for (std::uint32_t i = eventThread(); i - lane() < size; i += eventThreads()) {
    if (i < size) f(i);
    __syncwarp();
  }
}

/// Calls use(i, load(i)) for every Step-th i from `first` up to `size`. A thread loads Batch items before it uses any,
/// so that it waits for memory once for them all. load() may be called again for the last item.
template <unsigned Batch, unsigned Step, class Load, class Use>
HS_DEVICE_INLINE void forEachLoaded(std::uint32_t first, std::uint32_t size, Load load, Use use) {
#pragma unroll 1
  for (std::uint32_t i = first; i < size; i += Batch * Step) {
    decltype(load(i)) items[Batch];
#pragma unroll
    for (unsigned k = 0; k < Batch; ++k) items[k] = load(min(i + k * Step, size - 1));
#pragma unroll
    for (unsigned k = 0; k < Batch; ++k) {
      if (i + k * Step < size) use(i + k * Step, items[k]);
    }
  }
}

HS_DEVICE_INLINE bool anyLane(bool condition) { return __any_sync(kWholeWarp, condition) != 0; }

/// Within a few units in the last place, and not the same on a CPU: only for bounds with a margin.
HS_DEVICE_INLINE float roughInverse(float x) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

HS_DEVICE_INLINE float roughSqrt(float x) {
  float result;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

HS_DEVICE_INLINE unsigned warpMax(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kWholeWarp, value);
#else
  for (unsigned step = kWarpSize / 2; step != 0; step /= 2)
    value = max(value, __shfl_xor_sync(kWholeWarp, value, step));
  return value;
#endif
}

HS_DEVICE_INLINE std::uint32_t warpSum(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kWholeWarp, value);
#else
  for (unsigned step = kWarpSize / 2; step != 0; step /= 2) value += __shfl_xor_sync(kWholeWarp, value, step);
  return value;
#endif
}

/// The sum of `value` over this lane and those below it.
HS_DEVICE_INLINE std::uint32_t warpInclusiveSum(std::uint32_t value) {
  cub::WarpScan<std::uint32_t>::TempStorage unused;
  cub::WarpScan<std::uint32_t>(unused).InclusiveSum(value, value);
  return value;
}

struct Prefix {
  std::uint32_t before;  ///< the sum over the threads below this one
  std::uint32_t total;
};

/// Sums `value` over the block. Ends with a barrier.
template <unsigned Threads>
HS_DEVICE_INLINE Prefix blockPrefix(std::uint32_t value) {
  using Scan = cub::BlockScan<std::uint32_t, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  Prefix prefix;
  Scan(storage).ExclusiveSum(value, prefix.before, prefix.total);
  __syncthreads();
  return prefix;
}

/// Writes to starts[i] the sum of count(j) over j < i, for i below Size, and returns the sum of all. `count` may read
/// starts[i]. Ends with a barrier.
template <unsigned Threads, unsigned Size, class Count>
HS_DEVICE_INLINE std::uint32_t blockStarts(std::uint32_t* starts, Count count) {
  constexpr unsigned kItems = (Size + Threads - 1) / Threads;
  const unsigned first = threadIdx.x * kItems;
  std::uint32_t counts[kItems];
  std::uint32_t sum = 0;
#pragma unroll
  for (unsigned i = 0; i < kItems; ++i) {
    counts[i] = Size % Threads == 0 || first + i < Size ? count(first + i) : 0;
    sum += counts[i];
  }
  Prefix prefix = blockPrefix<Threads>(sum);
#pragma unroll
  for (unsigned i = 0; i < kItems; ++i) {
    if (Size % Threads == 0 || first + i < Size) starts[first + i] = prefix.before;
    prefix.before += counts[i];
  }
  __syncthreads();
  return prefix.total;
}

/// Calls keep(i, rank) for each i below `size` that satisfies selected(i), where rank counts the selected ones below
/// i. Returns their number. Ends with a barrier. With a Batch, selected() is called for that many at once, so that
/// their loads overlap, and it may be called again for the last item.
template <unsigned Threads, unsigned Batch = 1, class Selected, class Keep>
HS_DEVICE_INLINE std::uint32_t blockSelect(std::uint32_t size, Selected selected, Keep keep) {
  // Each warp takes a stretch of up to 32 rows of 32 items, and lane r remembers the votes of row r.
  static_assert(Threads % kWarpSize == 0);
  __shared__ std::uint32_t perWarp[Threads / kWarpSize];
  const unsigned warp = threadIdx.x / kWarpSize;
  std::uint32_t total = 0;
  std::uint32_t base = 0;
#pragma unroll 1
  do {
    const unsigned rows = min(kWarpSize, (size - base + Threads - 1) / Threads);
    const std::uint32_t first = base + warp * rows * kWarpSize + lane();
    unsigned votes = 0;
    std::uint32_t own = 0;
#pragma unroll 1
    for (unsigned row = 0; row < rows; row += Batch) {
      bool chosen[Batch];
#pragma unroll
      for (unsigned k = 0; k < Batch; ++k) {
        const std::uint32_t i = first + (row + k) * kWarpSize;
        chosen[k] = Batch == 1 ? i < size && selected(i) : selected(min(i, size - 1)) & (i < size) & (row + k < rows);
      }
#pragma unroll
      for (unsigned k = 0; k < Batch; ++k) {
        const unsigned ballot = __ballot_sync(kWholeWarp, chosen[k]);
        if (row + k == lane()) votes = ballot;
        own += __popc(ballot);
      }
    }
    if (lane() == 0) perWarp[warp] = own;
    __syncthreads();
    const std::uint32_t theirs = lane() < Threads / kWarpSize ? perWarp[lane()] : 0;
    std::uint32_t rank = total + warpSum(lane() < warp ? theirs : 0);
    total += warpSum(theirs);
#pragma unroll 1
    for (unsigned row = 0; row < rows; ++row) {
      const unsigned ballot = __shfl_sync(kWholeWarp, votes, row);
      if ((ballot >> lane() & 1) != 0) keep(first + row * kWarpSize, rank + __popc(ballot & lanesBelow()));
      rank += __popc(ballot);
    }
    __syncthreads();
    base += Threads * kWarpSize;
  } while (base < size);
  return total;
}

/// One step of a stable counting sort, for a whole warp: lanes with the same key get consecutive places from
/// cursors[key], in lane order. Lanes that are not `active` get nothing.
HS_DEVICE_INLINE std::uint32_t warpTakePlaces(std::uint32_t* cursors, std::uint32_t key, bool active) {
  const unsigned peers = __match_any_sync(kWholeWarp, active ? key : ~0U);
  const std::uint32_t first = active ? cursors[key] : 0;
  __syncwarp();
  if (active && (peers & lanesBelow()) == 0) cursors[key] = first + __popc(peers);
  __syncwarp();
  return first + __popc(peers & lanesBelow());
}

/// One block as a team: the device's counterpart of HostTeam.
template <unsigned Threads>
struct BlockTeam {
  template <class F>
  HS_DEVICE_INLINE void forEach(std::uint32_t size, F f) const {
    forEachInStep(size, [&](std::uint32_t i, bool active) {
      if (active) f(i);
    });
  }

  /// Calls f(i, active) in whole warps, so that f can vote. Without the barrier in the loop, lanes that finish an item
  /// early would run ahead, and the warp would stay split.
  template <class F>
  HS_DEVICE_INLINE void forEachInStep(std::uint32_t size, F f) const {
#pragma unroll 1
    for (std::uint32_t i = threadIdx.x; i - lane() < size; i += Threads) {
      f(i, i < size);
      __syncwarp();
    }
    __syncthreads();
  }

  template <unsigned Batch = 1, class Selected, class Keep>
  HS_DEVICE_INLINE std::uint32_t select(std::uint32_t size, Selected selected, Keep keep) const {
    return blockSelect<Threads, Batch>(size, selected, keep);
  }

  template <unsigned Size, class Count>
  HS_DEVICE_INLINE std::uint32_t starts(std::uint32_t* result, Count count) const {
    return blockStarts<Threads, Size>(result, count);
  }

  HS_DEVICE_INLINE bool leads() const { return threadIdx.x == 0; }
};

}  // namespace hitstream
