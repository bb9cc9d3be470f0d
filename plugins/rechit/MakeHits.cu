#include "MakeHits.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void MakeHits::onDevice(const KernelContext& /*context*/) const {
  const std::uint32_t size = hits.size();
  for (std::uint32_t i = eventThread(); i < size; i += eventThreads()) makeHit(i);
  if (eventThread() <= kLayers) findLayer(eventThread());
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::MakeHits)
