// The GPU's traversals of the stages that follow the links of the graph: one thread for each doublet or connection.

#include "graph/gpu/Fishbone.h"
#include "graph/gpu/LinkDoublets.h"
#include "graph/gpu/Walk.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void LinkDoublets::onDevice(const KernelContext& context) const {
  for (std::uint32_t bucket = eventThread(); bucket < buckets.size(); bucket += eventThreads()) buckets.clear(bucket);
  // Two neighbouring lanes take the two ends of a connection.
  const std::uint32_t places = graph.places();
  for (std::uint32_t place = eventThread(); place - lane() < places; place += eventThreads()) {
    const std::uint32_t own = place < places ? merge(context, place) : kNone;
    const std::uint32_t other = __shfl_xor_sync(kWholeWarp, own, 1);
    if (place < places && place % 2 == 0) graph.link(place / 2, own, other);
  }
}

__device__ void Fishbone::onDevice(const KernelContext& context) const {
  forEachInEvent(graph.places(), [&](std::uint32_t place) { judge(context, place); });
}

__device__ void CountPaths::onDevice(const KernelContext& context) const {
  forEachInEvent(walk.graph.links.size(), [&](std::uint32_t connection) { count(context, connection); });
}

__device__ void EmitPaths::onDevice(const KernelContext& context) const {
  __shared__ alignas(16) std::uint32_t beforeGroup[Buckets::kMaxGroups];
  static_assert(kStartShares == 4 * kThreads);
  const auto* groups = reinterpret_cast<const uint4*>(walk.buckets.groupPaths.data());
  // Loaded a turn ahead, the first with the size.
  uint4 next = groups[threadIdx.x];
  const std::uint32_t size = walk.graph.links.size();
  if (blockIdx.x * kThreads >= size) return;
  std::uint32_t total = 0;
  for (std::uint32_t i = threadIdx.x, end = walk.buckets.groupPaths.size() / 4; i < end; i += kThreads) {
    const uint4 four = next;
    if (i + kThreads < end) next = groups[i + kThreads];
    const Prefix prefix = blockPrefix<kThreads>(four.x + four.y + four.z + four.w);
    const std::uint32_t first = total + prefix.before;
    reinterpret_cast<uint4*>(beforeGroup)[i] = {first, first + four.x, first + four.x + four.y,
                                                first + four.x + four.y + four.z};
    total += prefix.total;
  }
  __syncthreads();
  if (!makeRoom(context, total, eventThread() == 0)) return;
  forEachInEvent(size, [&](std::uint32_t connection) { emit(connection, beforeGroup); });
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::LinkDoublets)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Fishbone)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::CountPaths)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::EmitPaths)
