#pragma once

// The bit fields of what a front-end driver (FED) sends.

#include <cstdint>

#include "hitstream/kernel/Portable.h"
#include "hitstream/phase1/Topology.h"

namespace hitstream::pixel {

inline constexpr unsigned kFirstFed = 1200;
inline constexpr unsigned kFeds = 150;
inline constexpr unsigned kMaxFedId = 4096;
/// Links and the ROCs on a link count from 1.
inline constexpr unsigned kLinksPerFed = 48;
inline constexpr unsigned kRocsPerLink = 8;
inline constexpr unsigned kChannelsPerFed = kLinksPerFed * kRocsPerLink;

/// The place of a ROC among those of all FEDs, from 0. `fedIndex` is the FED id less kFirstFed.
HS_INLINE unsigned channelIndex(unsigned fedIndex, unsigned link, unsigned roc) {
  return kChannelsPerFed * fedIndex + kRocsPerLink * (link - 1) + (roc - 1);
}

struct FedHeader {
  static constexpr std::uint64_t kMarker = 0x5;
  std::uint64_t bits;

  bool hasMarker() const { return bits >> 60 == kMarker; }
  unsigned fedId() const { return bits >> 8 & 0xfff; }
  bool continues() const { return hasMarker() && (bits >> 3 & 1) != 0; }
};

struct FedTrailer {
  static constexpr std::uint64_t kMarker = 0xa;
  std::uint64_t bits;

  bool hasMarker() const { return bits >> 60 == kMarker; }
  /// Of the whole fragment, in 64-bit words.
  unsigned length() const { return bits >> 32 & 0xffffff; }
  bool continues() const { return hasMarker() && (bits >> 3 & 1) != 0; }
  bool crcError() const { return (bits >> 2 & 1) != 0; }
};

struct RocPixel {
  unsigned row;
  unsigned column;

  HS_INLINE bool valid() const { return row < kRocRows && column < kRocColumns; }
};

/// One 32-bit word of a payload.
struct PayloadWord {
  /// ROC numbers from this one up mark error and filler words.
  static constexpr unsigned kFirstErrorCode = 25;
  std::uint32_t bits;

  HS_INLINE unsigned link() const { return bits >> 26; }
  HS_INLINE unsigned roc() const { return bits >> 21 & 31; }
  HS_INLINE unsigned adc() const { return bits & 255; }

  HS_INLINE RocPixel pixel(bool layer1) const {
    if (layer1) return {bits >> 8 & 127, bits >> 15 & 63};
    const unsigned pixelId = bits >> 8 & 255;
    // Ids below 2 give row 80, and those above 161 wrap round, so both are invalid.
    return {kRocRows - pixelId / 2, 2 * (bits >> 16 & 31) + pixelId % 2};
  }
};

/// What can be wrong in raw data. The numbers up to 40 are those of CMS, but for 38.
enum class ErrorType : std::uint8_t {
  InvalidRoc = 25,
  GapWord = 26,
  DummyWord = 27,
  FifoNearlyFull = 28,
  Timeout = 29,
  TbmTrailer = 30,
  EventNumberMismatch = 31,
  HeaderFedId = 32,
  TrailerMarker = 33,
  TrailerLength = 34,
  LinkOutOfRange = 35,
  RocOutOfRange = 36,
  InvalidAddress = 37,
  UnconnectedChannel = 38,
  CrcFlag = 39,
  Overflow = 40,
  HeaderMarker = 41,
  FragmentTooShort = 42,
};

inline constexpr unsigned kErrorTypes = 43;

/// A few words for a report.
const char* describe(ErrorType type);

}  // namespace hitstream::pixel
