// The GPU's traversals of the stages that follow the links of the graph: one thread for each doublet or track.

#include "Clean.h"
#include "Fishbone.h"
#include "Paths.h"
#include "kernel/Block.cuh"
#include "kernel/Entry.cuh"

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
  // Four buckets to a load, so that the loads of a warp are contiguous and few.
  std::uint32_t total = 0;
  for (unsigned i = threadIdx.x; i < kBuckets / 4; i += kThreads) {
    const uint4 counts = reinterpret_cast<const uint4*>(paths.buckets.paths.data())[i];
    const Prefix prefix = blockPrefix<kThreads>(counts.x + counts.y + counts.z + counts.w);
    const std::uint32_t first = total + prefix.before;
    reinterpret_cast<uint4*>(firstOfBucket)[i] = {first, first + counts.x, first + counts.x + counts.y,
                                                  first + counts.x + counts.y + counts.z};
    total += prefix.total;
  }
  static_assert(kBuckets / 4 % kThreads == 0);
  __syncthreads();
  if (!makeRoom(context, total, eventThread() == 0)) return;
  forEachInEvent(size, [&](std::uint32_t i) { emit(i, firstOfBucket); });
}

__device__ void Clean::onDevice(const KernelContext& /*context*/) const { run(BlockTeam<kThreads>{}); }

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::LinkDoublets)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Fishbone)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::CountPaths)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::EmitPaths)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Clean)
