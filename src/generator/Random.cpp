#include "hitstream/generator/Random.h"

#include <utility>

namespace hitstream::generator {
namespace {

/// One step of SplitMix64.
std::uint64_t splitMix(std::uint64_t& counter) {
  counter += 0x9e3779b97f4a7c15;
  std::uint64_t mixed = (counter ^ counter >> 30) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
  return mixed ^ mixed >> 31;
}

}  // namespace

Random::Random(std::uint64_t seed, std::uint64_t stream) {
  std::uint64_t counter = splitMix(seed) ^ stream;
  for (std::uint64_t& word : state_) word = splitMix(counter);
}

// Marsaglia's polar method, which gives two numbers at a time.
double Random::gaussian(double sigma) {
  if (const auto spare = std::exchange(spareGaussian_, std::nullopt)) return sigma * *spare;
  while (true) {
    const double u = uniform(-1, 1);
    const double v = uniform(-1, 1);
    const double square = u * u + v * v;
    if (square >= 1) continue;
    const double scale = math::sqrt(-2 * math::log(square) / square);
    spareGaussian_ = v * scale;
    return sigma * (u * scale);
  }
}

double Random::gamma(int shape) {
  double product = 1;
  for (int i = 0; i < shape; ++i) product *= uniform();
  return -math::log(product);
}

unsigned Random::poisson(double mean) {
  unsigned count = 0;
  double elapsed = exponential(1);
  while (elapsed < mean) {
    ++count;
    elapsed += exponential(1);
  }
  return count;
}

Vector Random::direction() {
  const double z = uniform(-1, 1);
  return turn({math::sqrt(1 - z * z), 0, z}, azimuth());
}

Vector Random::deflect(Vector axis, double sigma) {
  const Vector first = unit(cross(axis, math::abs(axis.z) < 0.5 ? Vector{0, 0, 1} : Vector{1, 0, 0}));
  const double firstSlope = gaussian(sigma);
  const double secondSlope = gaussian(sigma);
  return unit(axis + firstSlope * first + secondSlope * cross(axis, first));
}

}  // namespace hitstream::generator
