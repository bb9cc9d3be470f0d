#include "hitstream/device/detail/Deliver.h"

#include <atomic>
#include <cstring>

namespace hitstream {

void Deliver::onHost(const KernelContext& context) const {
  std::size_t offset = 0;
  std::size_t total = 0;
  for (std::uint32_t i = 0; i < transfers.size(); ++i) {
    total += transfers[i].room(transfers[i].size());
    if (i < first) offset = total;
  }
  const bool direct = total <= directLimit;
  for (std::uint32_t i = first; i < last; ++i) {
    const Transfer& transfer = transfers[i];
    const std::uint32_t size = transfer.size();
    std::byte* parcel = direct ? hostParcel : deviceParcel;
    if (size != 0 && context.status->overflowed == 0) {
      std::memcpy(parcel + offset, transfer.source, std::size_t{size} * transfer.elementBytes);
    }
    *transfer.landing = {hostParcel + offset, size};
    offset += transfer.room(size);
  }
  receipt->bytesToFetch = direct ? 0 : total;
  receipt->status = *context.status;
  std::atomic_ref(receipt->delivered).store(1, std::memory_order_release);
}

}  // namespace hitstream
