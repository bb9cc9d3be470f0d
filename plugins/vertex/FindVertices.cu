#include "FindVertices.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void FindVertices::onDevice(const KernelContext& context) const {
  __shared__ std::uint32_t bins[Clustering::kBins];
  run(BlockTeam<kThreads>{}, context, bins);
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::FindVertices)
