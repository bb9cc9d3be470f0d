#include "FitVertices.h"
#include "SelectTracks.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void ScoreTracks::onDevice(const KernelContext& /*context*/) const {
  for (std::uint32_t i = eventThread(), size = evidence.hits.size(); i < size; i += eventThreads()) claims[i] = 0;
  for (std::uint32_t i = eventThread(), size = candidates.size(); i < size; i += eventThreads()) judge(i);
}

__device__ void ShareHits::onDevice(const KernelContext& /*context*/) const {
  forEachInEvent(tracks.size(), [&](std::uint32_t track) { take(track); });
}

__device__ void FitVertices::onDevice(const KernelContext& /*context*/) const { run(BlockTeam<kThreads>{}); }

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::ScoreTracks)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::ShareHits)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::FitVertices)
