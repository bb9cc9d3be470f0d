#pragma once

// A candidate that holds the highest claim on each of its hits becomes a track, and takes them. One that has lost a few
// of its hits to such tracks claims the others again, with a lower score.

#include "Candidate.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream::pixel::general {

/// What a lost hit costs a score, beyond its share of it.
inline constexpr float kLostHit = 4.F;

/// The tracks of all passes, in no order. No hit is on two.
struct Accepted {
  /// Of `places`.
  List<Range> tracks;
  /// Each track's from the inside outwards.
  List<std::uint32_t> places;
};

struct SettleClaims {
  static constexpr const char* kName = "SettleClaims";
  static constexpr unsigned kThreads = 128;
  enum class Phase : std::uint8_t { Award, ClaimAgain };

  Phase phase;
  Grid grid;
  Pass pass;
  std::uint32_t round;
  List<Candidate> candidates;
  Span<atomic::Key64> claims;
  Accepted accepted;

  HS_INLINE void settle(std::uint32_t index) const {
    Candidate& track = candidates[index];
    if (track.size == 0) return;
    if (phase == Phase::Award) {
      award(track);
    } else {
      claimAgain(track);
    }
  }

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

 private:
  HS_INLINE void award(Candidate& track) const {
    const std::uint32_t size = track.size;
    const atomic::Key64 key = track.keyIn(round);
    bool wins = true;
    for (std::uint32_t i = 0; i < size; ++i) wins &= claims[track.places[i]] == key;
    if (!wins) return;
    if (math::isFinite(track.zip)) grid.origins.add(grid.plan.beam, track.zip);
    if (size == TrackHits::kMaxPerTrack) atomic::add(grid.shortcuts[0].fullTracks, 1U);
    const std::uint32_t first = atomic::add(*accepted.places.counter(), size);
    accepted.tracks[atomic::add(*accepted.tracks.counter(), 1U)] = {first, first + size};
    for (std::uint32_t i = 0; i < size; ++i) {
      const std::uint32_t place = track.places[i];
      grid.spots[place].size = Spot::kTaken;
      atomic::add(grid.unused[grid.traits[place].zone()], ~0U);
      accepted.places[first + i] = place;
    }
    track.size = 0;
  }

  HS_INLINE void claimAgain(Candidate& track) const {
    std::uint32_t size = 0;
    std::uint32_t layers = 0;
    for (std::uint32_t i = 0; i < track.size; ++i) {
      const std::uint32_t place = track.places[i];
      if (grid.spots[place].size < 0) continue;
      bool again = false;
      for (std::uint32_t j = 0; j < size; ++j)
        again |= grid.traits[track.places[j]].layer() == grid.traits[place].layer();
      layers += again ? 0 : 1;
      track.places[size++] = place;
    }
    const std::uint32_t lost = track.size - size;
    track.score =
        track.score * static_cast<float>(size) / static_cast<float>(track.size) - kLostHit * static_cast<float>(lost);
    track.size =
        layers >= math::max(pass.minLayers, lost != 0 ? 4U : 3U) && 2 * lost < size && track.score >= pass.trackScore
            ? size
            : 0;
    for (std::uint32_t i = 0; i < track.size; ++i) atomic::max(claims[track.places[i]], track.keyIn(round));
  }
};

}  // namespace hitstream::pixel::general
