#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <span>

namespace hitstream {

/// The host memory of others that a device can copy from. Any thread may call it.
class PinnedRanges {
 public:
  void add(std::span<const std::byte> range) {
    const std::scoped_lock lock(mutex_);
    starts_[range.data() + range.size()] = range.data();
  }

  void remove(std::span<const std::byte> range) {
    const std::scoped_lock lock(mutex_);
    starts_.erase(range.data() + range.size());
  }

  /// The start of the range that holds all of `bytes`, or null.
  const std::byte* holding(std::span<const std::byte> bytes) const {
    const std::shared_lock lock(mutex_);
    const auto range = starts_.lower_bound(bytes.data() + bytes.size());
    return range != starts_.end() && std::less_equal<>()(range->second, bytes.data()) ? range->second : nullptr;
  }

 private:
  mutable std::shared_mutex mutex_;
  /// By their ends.
  std::map<const std::byte*, const std::byte*> starts_;
};

}  // namespace hitstream
