#pragma once

#include <cstddef>
#include <cstdint>

#include "hitstream/kernel/Kernel.h"

namespace hitstream {

/// Where a column has arrived, in pinned memory.
struct Landing {
  std::byte* data;
  std::uint32_t size;
};

/// One column on its way from the device to the host.
struct Transfer {
  static constexpr std::size_t kAlignment = 128;

  const std::byte* source;
  const std::uint32_t* sourceSize;  ///< null if all of `capacity` is filled
  Landing* landing;
  std::uint32_t capacity;
  std::uint32_t elementBytes;

  HS_INLINE std::uint32_t size() const {
    return sourceSize != nullptr && *sourceSize < capacity ? *sourceSize : capacity;
  }
  /// What `elements` take in the parcel.
  HS_INLINE std::size_t room(std::uint32_t elements) const {
    return (std::size_t{elements} * elementBytes + kAlignment - 1) / kAlignment * kAlignment;
  }
};

/// What the host watches, in pinned memory, to learn that an event's work is over.
struct Receipt {
  std::uint32_t delivered;
  /// Of the parcel, if it was left on the device for the host to fetch; otherwise 0.
  std::size_t bytesToFetch;
  /// Beyond `overflowed`, it is filled only if that is set.
  EventStatus status;
};

/// The last kernel of every submission. It packs the filled part of each column of the batch into one parcel, and then
/// signs each event's receipt, so that the host needs no driver call to learn a size or to see the end.
///
/// A small parcel is written straight to pinned memory. A large one would hold up the memory traffic of all other
/// kernels while it queues for the link, so it is left on the device, for a copy engine.
struct Deliver {
  static constexpr const char* kName = "Deliver";
  static constexpr unsigned kThreads = 256;
  static constexpr unsigned kBlocks = 4;

  /// Those of the whole batch. This event's are from `first` up to `last`.
  Span<const Transfer> transfers;
  std::uint32_t first;
  std::uint32_t last;
  std::byte* hostParcel;
  std::byte* deviceParcel;
  /// The largest parcel that is written straight to the host.
  std::size_t directLimit;
  Receipt* receipt;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream
