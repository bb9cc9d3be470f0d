#include "CountHeavyHits.h"
#include "kernel/Block.cuh"
#include "kernel/Entry.cuh"

__device__ void CountHeavyHits::onDevice(const hitstream::KernelContext& /*context*/) const {
  for (std::uint32_t hit = hitstream::eventThread(); hit < hits.size(); hit += hitstream::eventThreads()) count(hit);
}

HITSTREAM_DEVICE_KERNEL(CountHeavyHits)
