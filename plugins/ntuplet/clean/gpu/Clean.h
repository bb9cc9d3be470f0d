#pragma once

#include <cstdint>

#include "clean/Cleaning.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream::pixel {

struct CleanAlone;

/// The cleaning in steps, each of which all candidates must finish before the next. The bids start as kNoBid.
///
/// For a usual event, one block takes all the steps. A large one has a launch for each, of any size.
struct Clean {
  static constexpr const char* kName = "Clean";
  static constexpr unsigned kThreads = 384;
  static constexpr unsigned kSpreadAlone = 8;
  using Alone = CleanAlone;

  Cleaning cleaning;
  std::uint32_t firstStep;
  std::uint32_t endStep;

  HS_DEVICE void onDevice(const KernelContext& context) const;

  static constexpr std::uint32_t stepsOf(const Cleaning& cleaning) { return cleaning.rounds + 2; }

  /// A track learns how its last bid fared. If it is still loose it makes the next, or, after the last, claims its
  /// hits. In the final step it learns of those.
  HS_INLINE void take(unsigned step, Candidate& candidate) const {
    if (step > cleaning.rounds) return settle(candidate);
    const std::uint32_t last = step == 0 ? kNone : doubletIn(candidate, step - 1);
    if (last != kNone && cleaning.bids[last] != candidate.bid()) candidate.rounds = 0;
    const std::uint32_t next = doubletIn(candidate, step);
    if (next != kNone) atomic::min(cleaning.bids[next], candidate.bid());
    if (step == cleaning.rounds && candidate.rounds != 0) claimHits(candidate);
  }

 private:
  /// The doublet of a track in a round, or kNone. Its place is no index, so that the track can stay in registers.
  static HS_INLINE std::uint32_t doubletIn(const Candidate& candidate, unsigned round) {
    std::uint32_t doublet = kNone;
    HS_UNROLL
    for (unsigned k = 0; k < kMaxDoubletsPerTrack; ++k) {
      if (k == candidate.placeOf(round)) doublet = candidate.doublets[k];
    }
    return (candidate.rounds >> round & 1) != 0 ? doublet : kNone;
  }

  HS_INLINE void claimHits(const Candidate& candidate) const {
    const Ntuplet ntuplet = cleaning.tracks.ntuplets[candidate.track];
    HS_UNROLL
    for (unsigned k = 0; k < kMaxHitsPerTrack; ++k) {
      if (k < ntuplet.size()) atomic::max(cleaning.hitClaims[ntuplet[k]], Cleaning::claim(candidate, ntuplet));
    }
  }

  HS_INLINE void settle(const Candidate& candidate) const {
    const TrackStatus status = cleaning.tracks.statuses[candidate.track];
    const Ntuplet ntuplet = candidate.rounds != 0 ? cleaning.tracks.ntuplets[candidate.track] : Ntuplet{};
    const atomic::Key64 own = Cleaning::claim(candidate, ntuplet);
    bool beaten = candidate.rounds == 0;
    HS_UNROLL
    for (unsigned k = 0; k < kMaxHitsPerTrack; ++k) {
      beaten |= (k < ntuplet.size() ? cleaning.hitClaims[ntuplet[k]] : own) != own;
    }
    if (beaten) cleaning.tracks.statuses[candidate.track] = {Quality::Duplicate, status.fit()};
  }
};

/// A cluster of blocks in place of each one.
struct CleanAlone : Clean {
  static constexpr unsigned kClusterBlocks = kSpreadAlone;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
