#include "ExpandHits.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void ExpandHits::onDevice(const KernelContext& /*context*/) const {
  for (std::uint32_t i = eventThread(); i < points.size(); i += eventThreads()) expand(i);
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::ExpandHits)
