#include "hitstream/results/hdf5/Fletcher.h"

#include <algorithm>
#include <array>

#include "hitstream/base/ByteReader.h"

namespace hitstream::results {
namespace {

std::uint32_t reduced(std::uint64_t sum) {
  constexpr std::uint64_t kModulus = 65535;
  return sum == 0 ? 0 : static_cast<std::uint32_t>((sum - 1) % kModulus + 1);
}

}  // namespace

Fletcher::Fletcher(std::span<const std::byte> bytes) {
  // Interleaved sums, which the compiler vectorises. In this many steps they stay within 32 bits.
  constexpr std::size_t kLanes = 32;
  constexpr std::size_t kMostSteps = 256;
  while (const std::size_t steps = std::min(kMostSteps, bytes.size() / (2 * kLanes))) {
    std::array<std::uint32_t, kLanes> sums{};
    std::array<std::uint32_t, kLanes> sumsOfSums{};
    for (std::size_t step = 0; step < steps; ++step) {
#pragma GCC unroll 1
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        sums[lane] += loadUnaligned<std::uint16_t>(&bytes[2 * (step * kLanes + lane)]);
        sumsOfSums[lane] += sums[lane];
      }
    }
    std::uint64_t sum = 0;
    std::uint64_t sumOfSums = 0;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      sum += sums[lane];
      sumOfSums += kLanes * sumsOfSums[lane] - lane * sums[lane];
    }
    append(sum, sumOfSums, steps * kLanes);
    bytes = bytes.subspan(2 * steps * kLanes);
  }
  std::uint64_t sum = 0;
  std::uint64_t sumOfSums = 0;
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    sum += loadUnaligned<std::uint16_t>(&bytes[i]);
    sumOfSums += sum;
  }
  append(sum, sumOfSums, bytes.size() / 2);
}

void Fletcher::append(std::uint64_t sum, std::uint64_t sumOfSums, std::uint64_t words) {
  sumOfSums_ = reduced(sumOfSums_ + words * sum_ + sumOfSums);
  sum_ = reduced(sum_ + sum);
}

std::uint32_t Fletcher::value() const {
  // HDF5 reads big-endian words. Modulo 65535, swapping a word's bytes multiplies it by 256.
  constexpr std::uint64_t kSwap = 256;
  constexpr unsigned kHalf = 16;
  return reduced(kSwap * sumOfSums_) << kHalf | reduced(kSwap * sum_);
}

}  // namespace hitstream::results
