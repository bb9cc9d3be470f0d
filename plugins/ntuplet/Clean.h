#pragma once

#include <cstdint>

#include "Fit.h"

namespace hitstream::pixel {

/// Demotes loose tracks that share a doublet, and then those that share a hit. A thousand tracks in ten dependent
/// steps are work for one block.
struct Clean {
  static constexpr const char* kName = "Clean";
  static constexpr unsigned kThreads = 512;

  List<Candidate> candidates;
  /// See Graph::bids.
  Span<atomic::Key64> bids;
  /// One for each hit. On the GPU the search has cleared them.
  Span<atomic::Key64> hitClaims;
  Tracks tracks;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

 private:
  static constexpr unsigned kTrackBits = 28;

  /// The highest claim wins a hit: the most hits, and, among triplets, the smallest tip and then the last track. Longer
  /// tracks of equal length make the same claim, and so share the hit.
  static HS_INLINE atomic::Key64 claim(const Candidate& candidate, Ntuplet ntuplet) {
    const atomic::Key64 length = atomic::Key64{ntuplet.size()} << (32 + kTrackBits);
    return ntuplet.size() > 3 ? length : length | atomic::Key64{~candidate.tipBits} << kTrackBits | candidate.track;
  }
};

}  // namespace hitstream::pixel
