#include "SampleTracks.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void SampleTracks::onDevice(const KernelContext& /*context*/) const {
  for (std::uint32_t i = eventThread(); i < sample.size(); i += eventThreads()) choose(i);
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::SampleTracks)
