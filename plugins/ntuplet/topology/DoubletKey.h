#pragma once

#include <cstdint>

#include "topology/Limits.h"

namespace hitstream::pixel {

/// A doublet's pair and outer hit, as a number that rises in doublet order among those with the same inner hit: by
/// pair, then by coarse azimuth from the low end of the window, then by descending hit number.
struct DoubletKey {
  static constexpr unsigned kBinBits = 7;
  static_assert(kMaxPairs <= 1U << (32 - kBinBits - kHitBits));
  std::uint32_t bits;

  static HS_INLINE DoubletKey of(unsigned pair, int innerPhi, int outerPhi, int maxDeltaPhi, std::uint32_t outer) {
    constexpr unsigned kShift = 16 - kBinBits;
    const auto bin = static_cast<unsigned>((outerPhi >> kShift) - ((innerPhi - maxDeltaPhi) >> kShift));
    return {(pair << kBinBits | bin % (1U << kBinBits)) << kHitBits | (kMaxHits - outer)};
  }

  HS_INLINE unsigned pair() const { return bits >> (kHitBits + kBinBits); }
  HS_INLINE std::uint32_t outer() const { return kMaxHits - (bits & kMaxHits); }
  /// Rises in doublet order, among those with the same outer hit.
  HS_INLINE std::uint32_t rankWith(std::uint32_t inner) const { return pair() << kHitBits | inner; }
};

}  // namespace hitstream::pixel
