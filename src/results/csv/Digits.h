#pragma once

// Numbers with the very text of std::to_chars. A CSV output spends most of its time here, and for the usual values
// these take half the library's.

#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

namespace hitstream::results {

/// The bytes that writeNumber() may touch. It returns the end of the text.
inline constexpr std::size_t kNumberRoom = 32;

// NOLINTBEGIN(readability-magic-numbers): the fields of a float, and reciprocals of powers of ten
namespace digits {

inline constexpr std::uint32_t kNineDigits = 100'000'000;
inline constexpr std::uint64_t kZeros = 0x3030303030303030;

/// The eight digits of a number below 10^8, one a byte, with the first in the lowest.
inline std::uint64_t spread(std::uint32_t value) {
  const std::uint64_t fours = value / 10000 | std::uint64_t{value % 10000} << 32;
  const std::uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
  return tens | (twos - 10 * tens) << 8;
}

inline void store(char* out, std::uint64_t text) { std::memcpy(out, &text, sizeof(text)); }

/// A float is its mantissa over 2^shift. These are the floats from 2^-62 to 2^13.
inline constexpr int kLeastShift = 11;
inline constexpr int kMostShift = 85;

/// With so many decimals, the floats of this shift are 1 to 10 units apart.
constexpr int decimalsFor(int shift) { return (shift * 78913 >> 18) + 1; }

/// That distance times 2^59, exactly.
inline constexpr auto kSpacings = [] {
  std::array<std::uint64_t, kMostShift + 1> spacings{};
  for (int shift = kLeastShift; shift <= kMostShift; ++shift) {
    spacings[shift] = std::uint64_t{1} << (59 + decimalsFor(shift) - shift);
    for (int i = 0; i < decimalsFor(shift); ++i) spacings[shift] *= 5;
  }
  return spacings;
}();

/// In those units, the number with the fewest significant digits that reads back as the float; of several, the nearest.
inline std::uint32_t shortest(std::uint64_t mantissa, int shift) {
  __extension__ using Wide = unsigned __int128;
  const auto units = [&](std::uint64_t halfSteps) { return Wide{halfSteps << 4} * kSpacings[shift]; };
  // Halfway to either neighbour is never a whole number of units.
  const auto below = static_cast<std::uint32_t>(units(2 * mantissa - 1) >> 64);
  const std::uint32_t rounder = static_cast<std::uint32_t>(units(2 * mantissa + 1) >> 64) / 10 * 10;
  const Wide exact = units(2 * mantissa);
  // A tie goes to the even one.
  const auto nearest = static_cast<std::uint32_t>((exact + (~std::uint64_t{0} >> 1) + (exact >> 64 & 1)) >> 64);
  // Without a branch, which could not be predicted.
  return nearest + ((rounder - nearest) & -static_cast<std::uint32_t>(rounder > below));
}

}  // namespace digits

inline char* writeNumber(char* out, double value) { return std::to_chars(out, out + kNumberRoom, value).ptr; }

inline char* writeNumber(char* out, std::int64_t value) {
  using namespace digits;
  if (value <= -std::int64_t{kNineDigits} || value >= kNineDigits)
    return std::to_chars(out, out + kNumberRoom, value).ptr;
  *out = '-';
  out += value < 0 ? 1 : 0;
  const std::uint64_t all = spread(static_cast<std::uint32_t>(value < 0 ? -value : value));
  const int leading = std::countr_zero(all | std::uint64_t{1} << 56) / 8;
  store(out, (all | kZeros) >> 8 * leading);
  return out + 8 - leading;
}

inline char* writeNumber(char* out, std::int32_t value) { return writeNumber(out, std::int64_t{value}); }

inline char* writeNumber(char* out, float value) {
  using namespace digits;
  constexpr std::uint32_t kHiddenBit = 1U << 23;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if (bits == 0) return writeNumber(out, 0);
  const int shift = 150 - static_cast<int>(bits >> 23 & 0xff);
  // The neighbours of a power of two are not equally far.
  if (shift < kLeastShift || shift > kMostShift || bits % kHiddenBit == 0)
    return std::to_chars(out, out + kNumberRoom, value).ptr;
  const std::uint32_t scaled = shortest(bits % kHiddenBit + kHiddenBit, shift);

  // It has 7 to 9 digits, which become the first and the eight after it.
  const int missing = (scaled < kNineDigits ? 1 : 0) + (scaled < kNineDigits / 10 ? 1 : 0);
  const std::uint32_t nine = scaled * std::array{1U, 10U, 100U}[static_cast<std::size_t>(missing)];
  const auto first = static_cast<char>('0' + nine / kNineDigits);
  const std::uint64_t rest = spread(nine % kNineDigits);
  const int restSize = static_cast<int>(std::bit_width(rest << 1 | 1) + 6) / 8;
  const int exponent = 8 - missing - decimalsFor(shift);

  *out = '-';
  out += bits >> 31;
  if (exponent >= 0) {
    out[0] = first;
    store(out + 1, rest | kZeros);
    out[exponent + 1] = '.';
    store(out + exponent + 2, (rest | kZeros) >> 8 * exponent);
    return out + (restSize > exponent ? restSize + 2 : exponent + 1);
  }
  // The shorter form wins, and at a tie that without an exponent.
  if (exponent >= (restSize == 0 ? -3 : -4)) {
    store(out, kZeros);
    out[1] = '.';
    out[1 - exponent] = first;
    store(out + 2 - exponent, rest | kZeros);
    return out + 2 - exponent + restSize;
  }
  out[0] = first;
  out[1] = '.';
  store(out + 2, rest | kZeros);
  out += restSize == 0 ? 1 : restSize + 2;
  const std::array tail{'e', '-', static_cast<char>('0' + -exponent / 10), static_cast<char>('0' + -exponent % 10)};
  std::memcpy(out, tail.data(), tail.size());
  return out + tail.size();
}
// NOLINTEND(readability-magic-numbers)

}  // namespace hitstream::results
