#include "FindVertices.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void MarkTracks::onDevice(const KernelContext& /*context*/) const {
  forEachInEvent(tracks.size(),
                 [&](std::uint32_t track) { marks[track] = tracks.passes(track, cuts.minHits, cuts.minPt); });
}

__device__ void FindVertices::onDevice(const KernelContext& context) const {
  __shared__ std::uint32_t bins[Clustering::kBins];
  // All that a block can have without asking. It holds everything for about 750 tracks.
  constexpr std::uint32_t kNearBytes = 43 << 10;
  __shared__ alignas(NearMemory::kAlignment) std::byte near[kNearBytes];
  run(BlockTeam<kThreads>{}, context, bins, {near, kNearBytes});
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::MarkTracks)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::FindVertices)
