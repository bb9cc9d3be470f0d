#include "device/Deliver.h"

#include <atomic>
#include <cstring>

namespace hitstream {

void Deliver::onHost(const KernelContext& context) const {
  if (context.status->overflowed == 0) {
    for (const Transfer& transfer : transfers) {
      const std::uint32_t size = transfer.size();
      if (size != 0) std::memcpy(transfer.destination, transfer.source, std::size_t{size} * transfer.elementBytes);
      if (transfer.destinationSize != nullptr) *transfer.destinationSize = size;
    }
  }
  receipt->status = *context.status;
  std::atomic_ref(receipt->delivered).store(1, std::memory_order_release);
}

}  // namespace hitstream
