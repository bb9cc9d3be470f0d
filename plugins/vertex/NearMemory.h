#pragma once

#include <cstddef>
#include <cstdint>

#include "hitstream/kernel/Portable.h"

namespace hitstream::pixel {

/// Hands out a block's shared memory for as long as it lasts. Every thread must ask for the same.
class NearMemory {
 public:
  static constexpr std::uint32_t kAlignment = 16;

  NearMemory() = default;
  HS_INLINE NearMemory(std::byte* bytes, std::uint32_t size) : next_(bytes), left_(size) {}

  /// Room for `size` elements, or else `far`.
  template <class T>
  HS_INLINE T* take(std::uint32_t size, T* far) {
    static_assert(alignof(T) <= kAlignment);
    const std::size_t bytes = (size * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    if (bytes > left_) return far;
    next_ += bytes;
    left_ -= static_cast<std::uint32_t>(bytes);
    return reinterpret_cast<T*>(next_ - bytes);
  }

 private:
  std::byte* next_ = nullptr;
  std::uint32_t left_ = 0;
};

}  // namespace hitstream::pixel
