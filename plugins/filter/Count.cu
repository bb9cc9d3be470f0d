#include "Count.h"
#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

template <class Cut>
__device__ void Count<Cut>::onDevice(const KernelContext& /*context*/) const {
  std::uint32_t own = 0;
  for (std::uint32_t row = eventThread(), size = product.size(); row < size; row += eventThreads()) {
    own += cut.counts(product, row) ? 1 : 0;
  }
  if (own != 0) atomic::add(count[0], own);
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Count<hitstream::pixel::TrackCut>)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Count<hitstream::pixel::VertexCut>)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Count<hitstream::pixel::JetCut>)
