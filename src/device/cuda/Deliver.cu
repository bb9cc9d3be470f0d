#include "device/Deliver.h"
#include "kernel/Entry.cuh"

namespace hitstream {
namespace {

/// Whole warps write 512 contiguous bytes, which the link carries in its largest packets.
__device__ void copyBytes(std::byte* destination, const std::byte* source, std::size_t bytes) {
  constexpr unsigned kLoadsInFlight = 4;
  const std::size_t first = blockIdx.x * blockDim.x + threadIdx.x;
  const std::size_t step = gridDim.x * blockDim.x;
  const std::size_t vectors = reinterpret_cast<std::uintptr_t>(source) % sizeof(uint4) == 0 ? bytes / sizeof(uint4) : 0;
  const auto* from = reinterpret_cast<const uint4*>(detail::inGlobalMemory(source));
  auto* to = reinterpret_cast<uint4*>(detail::inGlobalMemory(destination));
  for (std::size_t i = first; i < vectors; i += kLoadsInFlight * step) {
    uint4 values[kLoadsInFlight];
#pragma unroll
    for (unsigned k = 0; k < kLoadsInFlight; ++k) {
      if (i + k * step < vectors) values[k] = from[i + k * step];
    }
#pragma unroll
    for (unsigned k = 0; k < kLoadsInFlight; ++k) {
      if (i + k * step < vectors) to[i + k * step] = values[k];
    }
  }
  for (std::size_t i = vectors * sizeof(uint4) + first; i < bytes; i += step) destination[i] = source[i];
}

}  // namespace

__device__ void Deliver::onDevice(const KernelContext& context) const {
  EventStatus& status = *context.status;
  const std::uint32_t overflowed = status.overflowed;
  if (overflowed == 0) {
    for (const Transfer transfer : transfers) {
      const std::uint32_t size = transfer.size();
      copyBytes(transfer.destination, transfer.source, std::size_t{size} * transfer.elementBytes);
      if (transfer.destinationSize != nullptr && blockIdx.x == 0 && threadIdx.x == 0) *transfer.destinationSize = size;
    }
  }
  __syncthreads();
  if (threadIdx.x != 0) return;

  // The last block to get here signs, after the writes of all the others have reached the host.
  __threadfence_system();
  if (atomicInc(&status.finishedBlocks, gridDim.x - 1) != gridDim.x - 1) return;
  if (overflowed != 0) receipt->status = status;
  __threadfence_system();
  *static_cast<volatile std::uint32_t*>(&receipt->delivered) = 1;
}

}  // namespace hitstream

HITSTREAM_DEVICE_KERNEL(hitstream::Deliver)
