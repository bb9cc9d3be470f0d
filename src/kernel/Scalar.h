#pragma once

// The few operations beyond + - * / that portable formulas are built from. Each is exact or correctly rounded on
// every backend. A SIMD type that offers the same names can run those formulas on several values at once.

#include <cmath>
#include <cstdint>
#include <cstring>

#include "hitstream/kernel/Portable.h"

namespace hitstream::math {

template <class To, class From>
HS_INLINE To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

HS_INLINE float abs(float x) { return fabsf(x); }
HS_INLINE double abs(double x) { return fabs(x); }
HS_INLINE int abs(int x) { return x < 0 ? -x : x; }
HS_INLINE float sqrt(float x) { return sqrtf(x); }
HS_INLINE double sqrt(double x) { return ::sqrt(x); }
HS_INLINE double select(bool condition, double yes, double no) { return condition ? yes : no; }
HS_INLINE bool isFinite(float x) { return abs(x) < INFINITY; }

/// The number of the lowest bit that is set. `bits` must not be 0.
HS_INLINE unsigned lowestBit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return static_cast<unsigned>(__builtin_ctz(bits));
#endif
}

HS_INLINE unsigned countBits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  // Plain x86-64 has no instruction for it, and the library's function costs a call.
  bits -= bits >> 1 & 0x55555555U;
  bits = (bits & 0x33333333U) + (bits >> 2 & 0x33333333U);
  return ((bits + (bits >> 4)) & 0x0f0f0f0fU) * 0x01010101U >> 24;
#endif
}

/// A choice without a branch, for a condition that a CPU could not predict.
HS_INLINE float choose(bool condition, float yes, float no) {
#ifdef __CUDA_ARCH__
  return condition ? yes : no;
#else
  const std::uint32_t mask = 0U - static_cast<std::uint32_t>(condition);
  return bitCast<float>((bitCast<std::uint32_t>(yes) & mask) | (bitCast<std::uint32_t>(no) & ~mask));
#endif
}

/// `a`, unless `b` is smaller.
template <class T>
HS_INLINE T min(T a, T b) {
  return b < a ? b : a;
}

/// `a`, unless `b` is larger.
template <class T>
HS_INLINE T max(T a, T b) {
  return a < b ? b : a;
}

/// Rounds towards zero, within ±2^30. NaN gives -2^30. A plain cast is undefined out of range, and differs between
/// the backends there.
HS_INLINE std::int32_t truncate(float x) {
  constexpr float kLimit = 1073741824.F;
  return static_cast<std::int32_t>(min(kLimit, max(-kLimit, x)));
}

inline constexpr std::uint64_t kFractionMask = (std::uint64_t{1} << 52) - 1;
inline constexpr std::uint64_t kBitsOfOne = std::uint64_t{1023} << 52;

/// For a positive normal x = m * 2^e with 1 <= m < 2: m.
HS_INLINE double mantissa(double x) {
  return bitCast<double>((bitCast<std::uint64_t>(x) & kFractionMask) | kBitsOfOne);
}

/// For a positive normal x = m * 2^e with 1 <= m < 2: e.
HS_INLINE double exponent(double x) { return static_cast<int>(bitCast<std::uint64_t>(x) >> 52) - 1023; }

}  // namespace hitstream::math
