#pragma once

// Raw data, built in three steps so that a test can damage each: pixels, payloads, fragments.

#include <cstdint>
#include <map>
#include <vector>

#include "plugins/support/Chain.h"

namespace hitstream::test {

struct LitPixel {
  unsigned module;
  unsigned row;
  unsigned column;
  unsigned adc;
};

/// By FED id.
using Payloads = std::map<unsigned, std::vector<std::uint32_t>>;

struct Fragment {
  unsigned fedId;
  std::vector<std::uint64_t> words;
};

constexpr std::uint32_t payloadWord(unsigned link, unsigned roc, unsigned rest) {
  return link << 26 | roc << 21 | rest;
}
constexpr std::uint64_t header(std::uint64_t fedId) { return std::uint64_t{0x5} << 60 | fedId << 8; }
/// `length` is that of the fragment, in 64-bit words.
constexpr std::uint64_t trailer(std::uint64_t length) { return std::uint64_t{0xa} << 60 | length << 32; }
/// In a header or a trailer, it says that there is another.
inline constexpr std::uint64_t kContinuationBit = 8;
inline constexpr std::uint64_t kCrcErrorBit = 4;

/// The words of each FED keep the order of the pixels.
Payloads payloadsOf(const Detector& detector, const std::vector<LitPixel>& pixels);
/// Adds a header and a trailer to each payload, and a zero to one of odd length.
std::vector<Fragment> fragmentsOf(const Payloads& payloads);
RawBytes rawEvent(const std::vector<Fragment>& fragments);

inline RawBytes rawEvent(const Payloads& payloads) { return rawEvent(fragmentsOf(payloads)); }

}  // namespace hitstream::test
