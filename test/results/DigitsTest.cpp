#include <cmath>
#include <limits>
#include <string>

#include "hitstream/results/csv/Digits.h"
#include "support/Catch.h"

namespace hitstream::results {
namespace {

template <class T>
void requireLibrarysText(T value) {
  std::array<char, kNumberRoom> ours{};
  std::array<char, kNumberRoom> theirs{};
  const std::string_view found(ours.data(), writeNumber(ours.data(), value));
  const std::string_view expected(theirs.data(), std::to_chars(theirs.begin(), theirs.end(), value).ptr);
  if (found != expected) REQUIRE(found == expected);
}

TEST_CASE("A float in a CSV table has the text of std::to_chars") {
  // An odd stride meets every kind of mantissa, and an even one the short ones, which can tie.
  for (const std::uint64_t stride : {4099, 8192}) {
    for (std::uint64_t bits = 0; bits <= std::numeric_limits<std::uint32_t>::max(); bits += stride) {
      requireLibrarysText(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    }
  }
  for (int exponent = -24; exponent < 9; ++exponent) {
    for (int lead = 1; lead < 130; ++lead) {
      const auto round = static_cast<float>(lead * std::pow(10.0, exponent));
      for (const float value : {round, -std::nextafter(round, 0.F), std::nextafter(round, 1e30F)}) {
        requireLibrarysText(value);
      }
    }
  }
}

TEST_CASE("An integer in a CSV table has the text of std::to_chars") {
  for (std::int64_t value = -100'100'000; value < 100'100'000; value += 997) requireLibrarysText(value);
  for (std::int64_t power = 1; power < std::numeric_limits<std::int64_t>::max() / 10; power *= 10) {
    for (const std::int64_t value : {power, power - 1, -power, 1 - power}) requireLibrarysText(value);
  }
  requireLibrarysText(std::numeric_limits<std::int64_t>::min());
}

}  // namespace
}  // namespace hitstream::results
