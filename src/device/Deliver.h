#pragma once

#include <cstddef>
#include <cstdint>

#include "kernel/Kernel.h"

namespace hitstream {

/// One column on its way from the device to pinned memory.
struct Transfer {
  const std::byte* source;
  std::byte* destination;
  const std::uint32_t* sourceSize;  ///< null if all of `capacity` is filled
  std::uint32_t* destinationSize;
  std::uint32_t capacity;
  std::uint32_t elementBytes;

  HS_INLINE std::uint32_t size() const {
    return sourceSize != nullptr && *sourceSize < capacity ? *sourceSize : capacity;
  }
};

/// What the host watches, in pinned memory, to learn that an event's work is over.
struct Receipt {
  std::uint32_t delivered;
  /// Beyond `overflowed`, it is filled only if that is set.
  EventStatus status;
};

/// The last kernel of every submission. It writes the filled part of each column straight to pinned memory, and then
/// signs the receipt. The host thus needs no driver call to learn a size, to fetch a result or to see the end.
struct Deliver {
  static constexpr const char* kName = "Deliver";
  static constexpr unsigned kThreads = 256;
  static constexpr unsigned kBlocks = 4;

  Span<const Transfer> transfers;
  Receipt* receipt;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream
