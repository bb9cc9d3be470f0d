#pragma once

// The size of a cluster is one float: its length in pixels, with the class of its width in the two lowest bits.

#include <cstdint>

#include "hitstream/kernel/Math.h"

namespace hitstream::pixel::general {

/// Against its layer's usual width: less or not known, that, a pixel more, or wider still.
enum class Width : std::uint32_t { Narrow, Usual, Broad, Wide };  // NOLINT(performance-enum-size): a lane of SIMD

/// Stands for a length that is not known. With a width in its bits, 0 would be subnormal.
inline constexpr float kNoLength = 1.F / 1024;

/// In pixels. Any of them may be 0 if it is not known. A length is a multiple of 1/8, or negative if it is cut.
HS_INLINE float clusterSize(float length, float width, float usualWidth) {
  const std::uint32_t excess =
      (width > usualWidth - 1 ? 1 : 0) + (width > usualWidth ? 1 : 0) + (width > usualWidth + 1 ? 1 : 0);
  const auto bits = math::bitCast<std::uint32_t>(math::max(kNoLength, length));
  return math::bitCast<float>(bits | (usualWidth > 0 ? excess : 0));
}

HS_INLINE bool hasLength(float size) { return size > 2 * kNoLength; }
HS_INLINE Width widthOf(float size) { return static_cast<Width>(math::bitCast<std::uint32_t>(size) & 3); }

}  // namespace hitstream::pixel::general
