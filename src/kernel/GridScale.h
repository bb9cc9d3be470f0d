#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>

namespace hitstream {

/// The factor by which a module enlarges its grids for large events. Graphs and batches need equal shapes, and any
/// fixed boundary between classes of size would run through the middle of some sample. So all events share one factor,
/// which changes only for an event that is far from it. It must not decide a result.
class GridScale {
 public:
  static constexpr std::uint32_t kLargest = 64;

  /// A factor of 1 suits this much work.
  explicit GridScale(std::uint64_t usualWork) : usualWork_(usualWork) {}

  /// A power of two. Any thread may call it.
  std::uint32_t forWork(std::uint64_t work) const {
    const std::uint32_t last = factor_.load(std::memory_order_relaxed);
    const std::uint64_t suited = last * usualWork_;
    if (2 * work >= suited && work < 3 * suited) return last;
    const auto factor =
        std::bit_floor(static_cast<std::uint32_t>(std::clamp<std::uint64_t>(work / usualWork_, 1, kLargest)));
    if (factor != last) factor_.store(factor, std::memory_order_relaxed);
    return factor;
  }

 private:
  std::uint64_t usualWork_;
  mutable std::atomic<std::uint32_t> factor_ = 1;
};

}  // namespace hitstream
