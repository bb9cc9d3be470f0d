#pragma once

#include <cstdint>

#include "Fit.h"

namespace hitstream::pixel {

/// Demotes loose tracks that share a doublet, and then those that share a hit. A thousand tracks in nine dependent
/// steps are work for one block.
struct Clean {
  static constexpr const char* kName = "Clean";
  static constexpr unsigned kThreads = 1024;

  List<Candidate> candidates;
  /// See Graph::bids.
  Span<atomic::Key64> bids;
  /// Zeros, one for each hit.
  Span<atomic::Key64> hitClaims;
  Tracks tracks;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  template <class Team>
  HS_DEVICE_INLINE void run(Team team) const {
    const std::uint32_t size = candidates.size();
    // In each step a track learns how its last bid fared, and, if it is still loose, makes the next.
    for (unsigned round = 0; round <= kMaxRounds; ++round) {
      team.forEach(size, [&](std::uint32_t i) {
        Candidate& candidate = candidates[i];
        if (candidate.rounds == 0) return;
        const atomic::Key64 bid = candidate.bid();
        const std::uint32_t last = round == 0 ? kNone : candidate.doubletIn(round - 1);
        const std::uint32_t next = candidate.doubletIn(round);
        if (last != kNone && bids[last] != bid) {
          candidate.rounds = 0;
          return;
        }
        if (next != kNone) atomic::min(bids[next], bid);
        if (round < kMaxRounds) return;
        const Ntuplet ntuplet = tracks.ntuplets[candidate.track];
        for (unsigned k = 0; k < ntuplet.size(); ++k) atomic::max(hitClaims[ntuplet[k]], claim(candidate, ntuplet));
      });
    }
    team.forEach(size, [&](std::uint32_t i) {
      const Candidate& candidate = candidates[i];
      const Ntuplet ntuplet = tracks.ntuplets[candidate.track];
      const TrackStatus status = tracks.statuses[candidate.track];
      bool beaten = candidate.rounds == 0;
      HS_UNROLL
      for (unsigned k = 0; k < kMaxHitsPerTrack; ++k) {
        if (k < ntuplet.size()) beaten |= hitClaims[ntuplet[k]] != claim(candidate, ntuplet);
      }
      if (beaten) tracks.statuses[candidate.track] = {Quality::Duplicate, status.fit()};
    });
  }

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
