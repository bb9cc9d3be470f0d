#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

#include "hitstream/generator/Vector.h"

namespace hitstream::generator {

/// Random numbers that are the same on every machine, which those of <random>'s distributions are not. The engine is
/// xoshiro256++, by D. Blackman and S. Vigna.
///
/// C++ leaves the order of operands and of function arguments open, so draw at most once in an expression.
class Random {
 public:
  /// Each (seed, stream) gives an independent sequence.
  Random(std::uint64_t seed, std::uint64_t stream);

  std::uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a;
    const std::uint64_t shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  /// Between 0 and 1, and never either.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  bool chance(double probability) { return uniform() < probability; }
  int sign() { return chance(0.5) ? 1 : -1; }
  double exponential(double mean) { return -mean * math::log(uniform()); }

  /// With mean 0.
  double gaussian(double sigma);
  /// With scale 1, so that its mean is `shape`, which is from 1 to 16.
  double gamma(int shape);
  /// Takes a time in proportion to `mean`.
  unsigned poisson(double mean);
  math::SineCosine azimuth() { return math::sinCos(uniform(-math::kPi, math::kPi)); }
  /// An isotropic unit vector.
  Vector direction();
  /// The unit vector `axis`, deflected by a Gaussian slope of width `sigma` in each of two perpendicular planes.
  Vector deflect(Vector axis, double sigma);

 private:
  std::array<std::uint64_t, 4> state_{};
  std::optional<double> spareGaussian_;
};

}  // namespace hitstream::generator
