#pragma once

#include <cstdint>

#include "Evidence.h"
#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream::pixel {

/// The penalty that a track can bear, by its number of hits.
struct Allowances {
  float triplet;
  float quadruplet;
  float longer;

  HS_INLINE float of(unsigned size) const {
    if (size == 3) return triplet;
    return size == 4 ? quadruplet : longer;
  }
};

/// Gives each track that passed the track finder's cuts a score: its allowance less its penalties. It makes those
/// with a positive score loose, and the others bad.
struct ScoreTracks {
  static constexpr const char* kName = "ScoreTracks";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 48;

  Evidence evidence;
  Allowances allowances;
  Tracks candidates;
  List<TrackStatus> statuses;
  /// Set only for the loose tracks.
  Span<float> scores;
  /// One for each hit; cleared for ShareHits.
  Span<atomic::Key64> claims;

  HS_INLINE void judge(std::uint32_t track) const {
    TrackStatus status = candidates.statuses[track];
    if (status.fitted() && status.quality() != Quality::Bad) {
      scores[track] = score(candidates.fits[status.fit()], candidates.ntuplets[track]);
      status = {scores[track] > 0 ? Quality::Loose : Quality::Bad, status.fit()};
    }
    statuses[track] = status;
  }

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

 private:
  HS_INLINE float score(const TrackFit& fit, Ntuplet ntuplet) const {
    // Penalties after the first are never negative, so a track that has failed needs no more of them.
    float left = allowances.of(ntuplet.size()) - evidence.ofFit(fit, math::min(ntuplet.size(), candidates.mostFitHits));
    if (left > 0) left -= evidence.ofMissedLayers(fit, ntuplet);
    if (left > 0) left -= evidence.ofClusters(ntuplet);
    return left;
  }
};

/// Gives each hit to the loose track with the highest score, and on a tie to the last. A track that loses two hits is
/// a duplicate. One that loses a single hit, as to a neighbour in a jet, stays if its score can pay for that.
struct ShareHits {
  static constexpr const char* kName = "ShareHits";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 48;

  /// Each is a launch.
  enum class Pass : std::uint8_t { Claim, Settle };

  Pass pass;
  Tracks tracks;
  Span<const float> scores;
  Span<atomic::Key64> claims;
  float sharedHitPenalty;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  HS_INLINE void take(std::uint32_t track) const {
    if (tracks.quality(track) != Quality::Loose) return;
    const Ntuplet ntuplet = tracks.ntuplets[track];
    if (pass == Pass::Claim) {
      for (unsigned k = 0; k < ntuplet.size(); ++k) atomic::max(claims[ntuplet[k]], claim(track));
      return;
    }
    unsigned lost = 0;
    for (unsigned k = 0; k < ntuplet.size(); ++k) lost += claims[ntuplet[k]] != claim(track) ? 1 : 0;
    if (lost > 1 || (lost == 1 && scores[track] <= sharedHitPenalty)) {
      tracks.statuses[track] = {Quality::Duplicate, tracks.statuses[track].fit()};
    }
  }

 private:
  /// The bits of a positive float rise with it.
  HS_INLINE atomic::Key64 claim(std::uint32_t track) const {
    return atomic::Key64{math::bitCast<std::uint32_t>(scores[track])} << 32 | track;
  }
};

}  // namespace hitstream::pixel
