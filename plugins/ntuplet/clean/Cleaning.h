#pragma once

#include <cstdint>

#include "fit/Candidate.h"
#include "hitstream/kernel/Views.h"
#include "hitstream/tracker/Tracks.h"

namespace hitstream::pixel {

/// Demotes loose tracks that share a doublet, and then those that share a hit. This is what both traversals take.
struct Cleaning {
  static constexpr atomic::Key64 kNoBid = ~atomic::Key64{0};
  static constexpr unsigned kTrackBits = 28;

  List<Candidate> candidates;
  /// For each doublet, the best bid of the loose tracks through it.
  Span<atomic::Key64> bids;
  /// One for each hit.
  Span<atomic::Key64> hitClaims;
  Tracks tracks;
  /// Of bidding for doublets.
  std::uint32_t rounds;

  /// The highest claim wins a hit: the most hits, and, among triplets, the smallest tip and then the last track. Longer
  /// tracks of equal length make the same claim, and so share the hit.
  static HS_INLINE atomic::Key64 claim(const Candidate& candidate, Ntuplet ntuplet) {
    const atomic::Key64 length = atomic::Key64{ntuplet.size()} << (32 + kTrackBits);
    return ntuplet.size() > 3 ? length : length | atomic::Key64{~candidate.tipBits} << kTrackBits | candidate.track;
  }
};

}  // namespace hitstream::pixel
