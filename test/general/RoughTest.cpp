#include <algorithm>
#include <cmath>
#include <random>

#include "model/Rough.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

TEST_CASE("the rough functions are as close as they say") {
  namespace general = pixel::general;
  std::mt19937 random(3);
  std::uniform_real_distribution<float> exponent(-60, 60);
  double per = 0;
  double perRoot = 0;
  double fine = 0;
  double logarithm = 0;
  for (int i = 0; i < 100'000; ++i) {
    const float x = std::exp(exponent(random));
    const double root = std::sqrt(double{x});
    per = std::max(
        {per, std::abs(general::roughPer(x) * double{x} - 1), std::abs(general::roughPer(-x) * double{x} + 1)});
    perRoot = std::max(perRoot, std::abs(general::roughPerRoot(x) * root - 1));
    fine = std::max(fine, std::abs(general::finePerRoot(x) * root - 1));
    logarithm = std::max(logarithm, std::abs(general::roughLog(x) - std::log(double{x})));
  }
  CHECK(per < 1.5e-3);
  CHECK(perRoot < 1e-3);
  CHECK(fine < 2e-6);
  CHECK(logarithm < 0.006);
  CHECK(general::roughRoot(0) == 0);
  CHECK(general::roughPer(0) > 1e30F);
}

}  // namespace
}  // namespace hitstream::test
