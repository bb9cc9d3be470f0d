// The GPU's traversals of the stages that follow the links of the graph: one thread for each doublet.

#include "Fishbone.h"
#include "Paths.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void LinkDoublets::onDevice(const KernelContext& context) const {
  // Two neighbouring lanes take the two ends of a connection.
  const std::uint32_t places = graph.places();
  for (std::uint32_t place = eventThread(); place - lane() < places; place += eventThreads()) {
    const std::uint32_t own = place < places ? graph.intern(context, place) : kNone;
    const std::uint32_t other = __shfl_xor_sync(kWholeWarp, own, 1);
    if (place < places && place % 2 == 0) graph.link(place / 2, own, other);
  }
}

__device__ void Fishbone::onDevice(const KernelContext& context) const {
  forEachInEvent(graph.places(), [&](std::uint32_t place) { judge(context, place); });
}

__device__ void CountPaths::onDevice(const KernelContext& context) const {
  // Even places are those of first doublets, and so of most starts. They go to the same warps.
  const std::uint32_t links = paths.graph.links.size();
  forEachInEvent(2 * links, [&](std::uint32_t i) { count(context, i < links ? 2 * i : 2 * (i - links) + 1); });
}

__device__ void EmitPaths::onDevice(const KernelContext& context) const {
  __shared__ alignas(16) std::uint32_t firstOfBucket[kBuckets];
  const std::uint32_t size = paths.starts.size();
  if (blockIdx.x * kThreads >= size) return;
  // Four buckets to a load, and all of a thread's loads at once.
  constexpr unsigned kLoads = kBuckets / 4 / kThreads;
  static_assert(kLoads * 4 * kThreads == kBuckets);
  uint4 counts[kLoads];
  std::uint32_t sum = 0;
#pragma unroll
  for (unsigned i = 0; i < kLoads; ++i) {
    counts[i] = reinterpret_cast<const uint4*>(paths.buckets.paths.data())[threadIdx.x * kLoads + i];
    sum += counts[i].x + counts[i].y + counts[i].z + counts[i].w;
  }
  auto [first, total] = blockPrefix<kThreads>(sum);
#pragma unroll
  for (unsigned i = 0; i < kLoads; ++i) {
    const uint4 four = counts[i];
    reinterpret_cast<uint4*>(firstOfBucket)[threadIdx.x * kLoads + i] = {first, first + four.x, first + four.x + four.y,
                                                                         first + four.x + four.y + four.z};
    first += four.x + four.y + four.z + four.w;
  }
  __syncthreads();
  if (!makeRoom(context, total, eventThread() == 0)) return;
  forEachInEvent(size, [&](std::uint32_t i) { emit(i, firstOfBucket); });
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::LinkDoublets)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Fishbone)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::CountPaths)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::EmitPaths)
