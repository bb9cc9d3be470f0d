// The GPU's traversals of the stages that follow the links of the graph: one thread for each doublet or track.

#include "Clean.h"
#include "Fishbone.h"
#include "Paths.h"
#include "kernel/Block.cuh"
#include "kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void Fishbone::onDevice(const KernelContext& /*context*/) const {
  const std::uint32_t places = graph.places();
  for (std::uint32_t place = eventThread(); place < places; place += eventThreads()) judge(place);
}

__device__ void CountPaths::onDevice(const KernelContext& context) const {
  // Even places are those of first doublets, and so of most starts. They go to the same warps.
  const std::uint32_t links = paths.graph.links.size();
  for (std::uint32_t i = eventThread(); i < 2 * links; i += eventThreads()) {
    count(context, i < links ? 2 * i : 2 * (i - links) + 1);
  }
}

__device__ void EmitPaths::onDevice(const KernelContext& /*context*/) const {
  __shared__ std::uint32_t firstOfBucket[kBuckets];
  const std::uint32_t size = paths.starts.size();
  if (blockIdx.x * kThreads >= size) return;
  blockStarts<kThreads, kBuckets>(firstOfBucket, [&](unsigned bucket) { return paths.buckets[bucket].paths; });
  for (std::uint32_t i = eventThread(); i < size; i += eventThreads()) emit(i, firstOfBucket);
}

__device__ void Clean::onDevice(const KernelContext& /*context*/) const { run(BlockTeam<kThreads>{}); }

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Fishbone)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::CountPaths)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::EmitPaths)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Clean)
