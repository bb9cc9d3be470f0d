#include <random>

#include "hitstream/kernel/Math.h"
#include "support/Catch.h"

namespace hitstream::test {

TEST_CASE("elementary functions agree with the C library") {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  double atan2Error = 0;
  double logError = 0;
  double asinhError = 0;
  for (int i = 0; i < 200000; ++i) {
    const double x = unit(random) * std::pow(10, 6 * unit(random));
    const double y = i % 2 == 0 ? x * unit(random) : unit(random);
    atan2Error = std::max(atan2Error, std::abs(math::atan2(y, x) / std::atan2(y, x) - 1));
    logError = std::max(logError, std::abs(math::log(std::abs(x)) / std::log(std::abs(x)) - 1));
    asinhError = std::max(asinhError, std::abs(math::asinh(x) / std::asinh(x) - 1));
  }
  CHECK(atan2Error < 1e-15);
  CHECK(logError < 1e-15);
  CHECK(asinhError < 1e-12);
}

TEST_CASE("elementary functions at their edges") {
  CHECK(math::atan2(0.0, 0.0) == 0);
  CHECK(math::atan2(0.0, -1.0) == math::kPi);
  CHECK(math::atan2(-1.0, 0.0) == -math::kPi / 2);
  CHECK(std::isnan(math::atan2(math::kNotANumber, 1.0)));
  CHECK(std::isnan(math::atan2(1.0, math::kNotANumber)));
  CHECK(math::log(1.0) == 0);
  for (const double x : {0.0, -1.0, HUGE_VAL, math::kNotANumber}) CHECK(std::isnan(math::log(x)));
  CHECK(math::asinh(0.0) == 0);
}

TEST_CASE("truncate is defined for every float") {
  CHECK(math::truncate(-2.9F) == -2);
  CHECK(math::truncate(INFINITY) == 1 << 30);
  CHECK(math::truncate(NAN) == -(1 << 30));
}

}  // namespace hitstream::test
