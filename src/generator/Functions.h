#pragma once

// The functions that simulation needs beyond kernel/Math.h. They too give the same bits on every machine.

#include <cstdint>

#include "hitstream/kernel/Math.h"

namespace hitstream::math {

/// The nearest integer, for abs(x) < 2^62.
inline std::int64_t nearest(double x) { return static_cast<std::int64_t>(x < 0 ? x - 0.5 : x + 0.5); }

/// e^x, with a relative error below 1e-13, for abs(x) < 700.
inline double exp(double x) {
  constexpr double kLog2 = 0.69314718055994530942;
  const std::int64_t doublings = nearest(x / kLog2);
  const double rest = x - static_cast<double>(doublings) * kLog2;
  double series = 1;
  HS_UNROLL
  for (int k = 13; k > 0; --k) series = 1 + series * (rest * (1.0 / k));
  return series * bitCast<double>(kBitsOfOne + (static_cast<std::uint64_t>(doublings) << 52));
}

struct SineCosine {
  double sin;
  double cos;
};

/// The absolute errors are below 1e-15 (1 + abs(angle)), for abs(angle) < 1e9.
inline SineCosine sinCos(double angle) {
  const std::int64_t quarters = nearest(angle * (2 / kPi));
  const double rest = angle - static_cast<double>(quarters) * (kPi / 2);
  const double square = rest * rest;
  double sine = 1;
  double cosine = 1;
  HS_UNROLL
  for (int k = 16; k > 0; k -= 2) {
    sine = 1 - sine * (square * (1.0 / (k * (k + 1))));
    cosine = 1 - cosine * (square * (1.0 / (k * (k - 1))));
  }
  sine *= rest;
  const SineCosine turned = (quarters & 1) == 0 ? SineCosine{sine, cosine} : SineCosine{cosine, -sine};
  return (quarters & 2) == 0 ? turned : SineCosine{-turned.sin, -turned.cos};
}

}  // namespace hitstream::math
