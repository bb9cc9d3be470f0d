#pragma once

#include <cstdint>

#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Scalar.h"
#include "topology/Limits.h"

namespace hitstream::pixel {

/// A loose track, as the cleaning needs it.
struct alignas(16) Candidate {
  std::uint32_t track;
  /// The bits of abs(tip), which rise with it.
  std::uint32_t tipBits;
  /// Bit r is set if it has a doublet in round r of the cleaning. It is 0 once the track is demoted.
  std::uint32_t rounds;
  /// In the order of their rounds.
  std::uint32_t doublets[kMaxDoubletsPerTrack];

  /// The lowest wins a doublet.
  HS_INLINE atomic::Key64 bid() const { return atomic::Key64{tipBits} << 32 | track; }
  HS_INLINE unsigned placeOf(unsigned round) const { return math::countBits(rounds & ((1U << round) - 1)); }
};

}  // namespace hitstream::pixel
