#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"
#include "hitstream/results/SelectLoose.h"

namespace hitstream::pixel {

__device__ void SelectLoose::onDevice(const KernelContext& /*context*/) const { run(BlockTeam<kThreads>{}); }

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::SelectLoose)
