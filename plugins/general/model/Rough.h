#pragma once

// Cheap functions for windows and scores. They have no branch, and give the same bits on every backend.

#include <cstdint>

#include "hitstream/kernel/Math.h"

namespace hitstream::pixel::general {

inline constexpr float kTurn = 2 * math::kPi;
inline constexpr std::int32_t kBitsOfOne = 127 << 23;
inline constexpr float kOctave = 1 << 23;

HS_INLINE float square(float x) { return x * x; }
HS_INLINE float clamp(float x, float low, float high) { return math::min(high, math::max(low, x)); }

/// 1 / x within 0.15%. That of 0 is huge, and `x` must be below 1e37 in size.
HS_INLINE float roughPer(float x) {
  const auto guess = math::bitCast<float>(0x7ef311c7U - math::bitCast<std::uint32_t>(x));
  return guess * (2.00128F - x * guess);
}

/// 1 / sqrt(x) within 0.1%, for a finite x that is not negative. That of 0 is huge.
HS_INLINE float roughPerRoot(float x) {
  const auto guess = math::bitCast<float>(0x5f375a86U - (math::bitCast<std::uint32_t>(x) >> 1));
  return guess * (1.50131F - 0.500438F * x * guess * guess);
}

/// The same within 2e-6.
HS_INLINE float finePerRoot(float x) {
  const float guess = roughPerRoot(x);
  return guess * (1.5F - 0.5F * x * guess * guess);
}

HS_INLINE float roughRoot(float x) { return x * roughPerRoot(x); }

/// The natural logarithm, within 0.006. NaN counts as the least number.
HS_INLINE float roughLog(float x) {
  const auto bits = math::bitCast<std::int32_t>(clamp(x, 1e-30F, 1e30F));
  const float fraction = static_cast<float>(bits & ((1 << 23) - 1)) * (1 / kOctave);
  return 0.693147F * (static_cast<float>(bits - kBitsOfOne) * (1 / kOctave) + 0.346F * fraction * (1 - fraction));
}

/// Rises with the slope z / r, much as the pseudorapidity does, so that hits are about uniform in it.
HS_INLINE float heightOf(float slope) {
  const auto bits = math::bitCast<std::int32_t>(1 + math::min(1e6F, math::abs(slope)));
  return static_cast<float>(bits - kBitsOfOne) * (slope < 0 ? -1 / kOctave : 1 / kOctave);
}

/// The inverse of heightOf().
HS_INLINE float slopeAt(float height) {
  const float size = math::bitCast<float>(math::truncate(math::abs(height) * kOctave) + kBitsOfOne) - 1;
  return height < 0 ? -size : size;
}

/// The azimuth in turns, from -1/2 to 1/2, within kAzimuthError.
HS_INLINE float turnsOf(float x, float y) {
  const float t = (math::abs(x) - math::abs(y)) / math::max(1e-12F, math::abs(x) + math::abs(y));
  const float h = t * t;
  const float quadrant = 0.125F + t * (-0.159030F + h * (0.0511166F + h * (-0.0232787F + h * 0.00620486F)));
  const float half = x < 0 ? 0.5F - quadrant : quadrant;
  return y < 0 ? -half : half;
}

/// In radians, between two values of turnsOf().
inline constexpr float kAzimuthError = 3e-4F;

/// asin(y) / y. For y = curvature * chord / 2 it is the arc over the chord. Within 0.1% up to y = 0.75.
HS_INLINE float arcOverChord(float y) {
  const float h = y * y;
  return 1 + h * (1.F / 6 + h * (0.07F + h * 0.083F));
}

}  // namespace hitstream::pixel::general
