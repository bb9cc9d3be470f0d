#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "hitstream/device/Device.h"

namespace hitstream {

/// How many events one slot takes at once.
class Batching {
 public:
  /// A fixed number.
  explicit Batching(unsigned events = 1) : most_(events) {}

  /// By the events' size, for one of `slots` that share `device`.
  Batching(Device& device, std::size_t slots) : most_(device.driver().isHost() ? 1 : kMostEvents) {
    if (most_ == 1) return;
    const std::size_t memory =
        std::min(device.driver().freeMemory(), device.allocator(Memory::Device).options().totalLimit);
    inputBytes_ = std::clamp<std::uint64_t>(memory / slots / kMemoryPerInputByte, 1, kInputBytes);
  }

  bool isAutomatic() const { return inputBytes_ != 0; }
  unsigned most() const { return most_; }
  void limitTo(unsigned events) { most_ = events; }
  /// In ordinary events: what the slot's memory is cut to.
  unsigned memoryUnits() const { return isAutomatic() ? std::min(eventsOf(2 * kOrdinaryBytes), most_) : most_; }

  unsigned eventsOf(std::optional<std::uint64_t> meanBytes) const {
    if (!isAutomatic()) return most_;
    const std::uint64_t fitting = inputBytes_ / std::max<std::uint64_t>(1, meanBytes.value_or(kOrdinaryBytes));
    // Each size of batch needs a graph of its own.
    return static_cast<unsigned>(std::clamp<std::uint64_t>(std::bit_floor(fitting), 1, most_));
  }

 private:
  static constexpr unsigned kMostEvents = 32;
  /// Of a batch. Beyond it a batch gains nothing, since its kernels fill the GPU and its copy the link.
  static constexpr std::uint64_t kInputBytes = std::uint64_t{5} << 20;
  /// About an event at pile-up 50.
  static constexpr std::uint64_t kOrdinaryBytes = std::uint64_t{256} << 10;
  /// Twice what the standard job needs at pile-up 50, since that grows with the pile-up.
  static constexpr std::uint64_t kMemoryPerInputByte = 160;

  unsigned most_;
  /// 0 unless it is automatic.
  std::uint64_t inputBytes_ = 0;
};

}  // namespace hitstream
