#include "hitstream/device/detail/Deliver.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream {
namespace {

/// Copies `bytes`, and fills the rest of `room` with zeros. Whole warps write 512 contiguous bytes, which the link
/// carries in its largest packets.
__device__ void copyBytes(std::byte* destination, const std::byte* source, std::size_t bytes, std::size_t room) {
  constexpr unsigned kLoadsInFlight = 4;
  const std::size_t step = eventThreads();
  const std::size_t vectors = reinterpret_cast<std::uintptr_t>(source) % sizeof(uint4) == 0 ? bytes / sizeof(uint4) : 0;
  const auto* from = reinterpret_cast<const uint4*>(detail::inGlobalMemory(source));
  auto* to = reinterpret_cast<uint4*>(detail::inGlobalMemory(destination));
  for (std::size_t i = eventThread(); i < vectors; i += kLoadsInFlight * step) {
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
  for (std::size_t i = vectors * sizeof(uint4) + eventThread(); i < room; i += step) {
    destination[i] = i < bytes ? source[i] : std::byte{0};
  }
}

}  // namespace

__device__ void Deliver::onDevice(const KernelContext& context) const {
  // Sums are in units of the alignment, which makes 32 bits enough.
  std::uint32_t before = 0;
  std::uint32_t all = 0;
  for (std::uint32_t i = threadIdx.x; i < transfers.size(); i += kThreads) {
    const Transfer transfer = transfers[i];
    const auto units = static_cast<std::uint32_t>(transfer.room(transfer.size()) / Transfer::kAlignment);
    all += units;
    before += i < first ? units : 0;
  }
  std::size_t offset = blockPrefix<kThreads>(before).total * Transfer::kAlignment;
  const std::size_t total = blockPrefix<kThreads>(all).total * Transfer::kAlignment;
  const bool direct = total <= directLimit;

  EventStatus& status = *context.status;
  const std::uint32_t overflowed = status.overflowed;
  for (std::uint32_t i = first; i < last; ++i) {
    const Transfer transfer = transfers[i];
    const std::uint32_t size = transfer.size();
    const std::size_t bytes = overflowed == 0 ? std::size_t{size} * transfer.elementBytes : 0;
    // The copy engine reads the whole parcel, so none of it is left unwritten.
    copyBytes((direct ? hostParcel : deviceParcel) + offset, transfer.source, bytes,
              direct ? bytes : transfer.room(size));
    if (eventThread() == 0) *transfer.landing = {hostParcel + offset, size};
    offset += transfer.room(size);
  }
  __syncthreads();
  if (threadIdx.x != 0) return;

  // The last block to get here signs, after the writes of all the others have reached the host.
  if (blockIdx.x == 0) {
    receipt->bytesToFetch = direct ? 0 : total;
    if (overflowed != 0) {
      receipt->status.overflowed = overflowed;
      for (unsigned id = 0; id < kMaxCapacities; ++id) receipt->status.needed[id] = status.needed[id];
    }
  }
  if (direct || blockIdx.x == 0) __threadfence_system();
  if (atomicInc(&status.finishedBlocks, gridDim.x - 1) != gridDim.x - 1) return;
  __threadfence_system();
  *static_cast<volatile std::uint32_t*>(&receipt->delivered) = 1;
}

}  // namespace hitstream

HITSTREAM_DEVICE_KERNEL(hitstream::Deliver)
