#include <cmath>
#include <set>

#include "hitstream/generator/Random.h"
#include "support/Catch.h"

namespace hitstream::test {
using namespace generator;

namespace {

constexpr int kDraws = 200000;

/// The margins are five standard errors, for a distribution whose kurtosis is at most the exponential's.
template <class Draw>
void checkMoments(Draw draw, double mean, double variance) {
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < kDraws; ++i) {
    const double deviation = draw() - mean;
    sum += deviation;
    squares += deviation * deviation;
  }
  CHECK(std::abs(sum / kDraws) < 5 * std::sqrt(variance / kDraws));
  CHECK(std::abs(squares / kDraws / variance - 1) < 5 * std::sqrt(8.0 / kDraws));
}

}  // namespace

TEST_CASE("exp, sine and cosine agree with the C library") {
  Random random(1, 1);
  double expError = 0;
  double angleError = 0;
  for (int i = 0; i < kDraws; ++i) {
    const double x = random.uniform(-1, 1) * (i % 2 == 0 ? 4 : 700);
    expError = std::max(expError, std::abs(math::exp(x) / std::exp(x) - 1));
    const auto [sine, cosine] = math::sinCos(x);
    angleError = std::max(angleError, std::hypot(sine - std::sin(x), cosine - std::cos(x)) / (1 + std::abs(x)));
  }
  CHECK(expError < 1e-13);
  CHECK(angleError < 1e-15);
}

TEST_CASE("each seed and stream has a sequence of its own") {
  std::set<std::uint64_t> seen;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    for (std::uint64_t stream = 0; stream < 30; ++stream) {
      Random random(seed, stream);
      for (int i = 0; i < 10; ++i) seen.insert(random.bits());
    }
  }
  CHECK(seen.size() == 9000);
}

TEST_CASE("distributions have their means and variances") {
  Random random(2, 0);
  checkMoments([&] { return random.uniform(-1, 5); }, 2, 3);
  checkMoments([&] { return random.exponential(3); }, 3, 9);
  checkMoments([&] { return random.gaussian(2); }, 0, 4);
  checkMoments([&] { return random.gamma(6); }, 6, 6);
  checkMoments([&] { return random.poisson(0.5); }, 0.5, 0.5);
  checkMoments([&] { return random.poisson(20); }, 20, 20);
  checkMoments([&] { return random.direction().x; }, 0, 1.0 / 3);
  checkMoments([&] { return random.direction().z; }, 0, 1.0 / 3);
  checkMoments([&] { return random.deflect({0, 0, 1}, 1e-3).y; }, 0, 1e-6);
  checkMoments([&] { return random.deflect({1, 0, 0}, 1e-3).z; }, 0, 1e-6);
  CHECK(random.poisson(0) == 0);
}

TEST_CASE("the Gaussian has its tails") {
  Random random(3, 0);
  const double tail = std::erfc(1.5 / std::sqrt(2));
  checkMoments([&] { return std::abs(random.gaussian(1)) > 1.5 ? 1 : 0; }, tail, tail * (1 - tail));
}

}  // namespace hitstream::test
