#include "MarkStuckLinks.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void MarkStuckLinks::onDevice(const KernelContext& /*context*/) const { run(BlockTeam<kThreads>{}); }

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::MarkStuckLinks)
