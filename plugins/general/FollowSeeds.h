#pragma once

// Follows each seed outwards, fits it back inwards and follows it there, taking on each layer the hit with the best
// odds. A candidate that scores well enough gathers the hits of overlapping sensors, and claims all its hits. The
// decisions are here. FollowOne.h takes one seed through them, and cpu/FollowOnHost.cpp many at once.

#include "Candidate.h"
#include "FindSeeds.h"
#include "hitstream/tracker/DeadRegions.h"
#include "model/Follow.h"

namespace hitstream::pixel::general {

/// The most that overlaps are expected to add to a score, and the share of their own scores that counts.
inline constexpr float kOverlapCredit = 3.F;
inline constexpr float kOverlapWorth = 0.6F;
/// The least distance between two sensors of a layer, across it, in cm.
inline constexpr float kSensorGap = 0.015F;
/// The shares of prompt tracks, and of those from decays, that are far from every collision found so far.
inline constexpr float kStrays = 0.05F;
inline constexpr float kStrayDecays = 0.5F;
/// A track tells of a collision if the error of its z is below this, in cm.
inline constexpr float kSharpZip = 0.04F;
/// The odds of no hit at the edge of a layer, and under the hit of another track.
inline constexpr float kEdgeOdds = 0.6F;
inline constexpr float kHiddenOdds = 0.2F;

HS_INLINE bool areApart(float level, float other) { return math::abs(level - other) > kSensorGap; }

/// The best hit of a window.
struct Sighting {
  float odds = 0;
  std::uint32_t place = 0;
  /// Whether a hit of another track lies there, which may hide this one's.
  bool hidden = false;
};

/// A way along a road.
struct Leg {
  /// Places in Plan::roads.
  std::int32_t next;
  std::int32_t end;
  std::int32_t step;
  /// Of the hits that were added, and the layers that were missed before the last of them.
  float score = 0;
  /// The odds of those missed layers alone.
  float holes = 1;
  /// Of the layers missed after it.
  float tail = 1;
};

/// A seed that is being followed. It has yet to go outwards, then inwards.
struct Trail {
  Leg outwards;
  Leg inwards;
  /// The odds of the layers that it has missed.
  float misses;
};

struct FollowSeeds {
  static constexpr const char* kName = "FollowSeeds";
  static constexpr unsigned kThreads = FindSeeds::kThreads;
  /// With more, it spills registers and is slower.
  static constexpr unsigned kBlocksPerMultiprocessor = 16;

  Grid grid;
  DeadRegions dead;
  Pass pass;
  std::uint32_t round;
  /// They are left as zeros.
  Span<atomic::Key64> bestSeeds;
  /// See OrderSeeds.
  List<std::uint32_t> seeds;
  List<Candidate> candidates;
  Room room;
  Span<atomic::Key64> claims;

  /// Gives a track the hits of a seed, from the inside outwards.
  HS_INLINE Trail open(std::uint32_t seed, Candidate& track) const {
    const atomic::Key64 key = bestSeeds[seed];
    bestSeeds[seed] = 0;
    const std::uint32_t middlePlace = seed / kMostSeeds;
    const Stop inner = stopAt(track.places[0] = SeedKey::innerPlace(key));
    const Stop middle = stopAt(track.places[1] = middlePlace);
    const Stop outer = stopAt(track.places[2] = grid.placeOfNumber[SeedKey::outerNumber(key)]);
    track.size = 3;
    track.name = grid.traits[middlePlace].number() * kMostSeeds + seed % kMostSeeds;

    const std::uint32_t road = roadOf((outer.z - inner.z) / (outer.r - inner.r));
    const auto first = static_cast<std::int32_t>(grid.plan.roadStart[road]);
    const auto end = static_cast<std::int32_t>(grid.plan.roadStart[road + 1]);
    Trail trail{{first, end, 1}, {first - 1, first - 1, -1}, 1};
    for (std::int32_t& next = trail.outwards.next; next != end && grid.plan.roads[next] <= outer.layer; ++next) {
      const std::uint32_t layer = grid.plan.roads[next];
      if (layer < inner.layer) {
        trail.inwards.next = next;
      } else if (layer != inner.layer && layer != middle.layer && layer != outer.layer) {
        trail.misses *= oddsOfSkip(layer, layer < middle.layer ? inner : middle, layer < middle.layer ? middle : outer);
      }
    }
    return trail;
  }

  static HS_INLINE bool goesOn(const Leg& leg, const Candidate& track) {
    // Of two layers missed in a row.
    constexpr float kLost = 0.005F;
    return leg.next != leg.end && leg.tail > kLost && track.size < TrackHits::kMaxPerTrack;
  }

  /// Of the hit of another track.
  static HS_INLINE bool mayHide(Match match) { return match.chi2 < square(kFollowGate); }

  /// Says whether the hit is now the best.
  HS_INLINE bool consider(Sighting& best, Match match, std::uint32_t place) const {
    if (grid.spots[place].size < 0) {
      best.hidden |= mayHide(match);
      return false;
    }
    const bool better = match.odds > best.odds || (match.odds == best.odds && match.odds > 0 &&
                                                   grid.traits[place].number() < grid.traits[best.place].number());
    if (better) best = {match.odds, place, best.hidden};
    return better;
  }

  /// Adds the best hit of a layer to a track, or notes that it has none. Says whether it has.
  HS_INLINE bool takes(Candidate& track, Leg& leg, const Surface& surface, const Crossing& at,
                       const Sighting& best) const {
    // After a hole, a hit must be likelier than chance.
    constexpr float kHole = 0.2F;
    const float miss = math::max(best.hidden ? kHiddenOdds : 0.F, oddsOfMiss(surface, at));
    if (!(best.odds > math::max(miss, leg.tail < kHole ? 1.F : 0.F))) {
      leg.tail *= miss;
      return false;
    }
    track.places[track.size++] = best.place;
    leg.score += roughLog(best.odds * leg.tail);
    leg.holes *= leg.tail;
    leg.tail = 1;
    return true;
  }

  /// Puts the outermost hit first. Says whether the track can still have enough.
  HS_INLINE bool turnBack(Candidate& track, Trail& trail) const {
    trail.misses *= trail.outwards.holes * math::min(1.F, kEnds + trail.outwards.tail);
    for (std::uint32_t i = 0, j = track.size - 1; i < j; ++i, --j) {
      const std::uint32_t place = track.places[i];
      track.places[i] = track.places[j];
      track.places[j] = place;
    }
    return track.size + static_cast<std::uint32_t>(trail.inwards.next - trail.inwards.end) >= pass.minLayers;
  }

  HS_INLINE ZipDensity densityAt(const Arrival& arrival) const {
    return {grid.origins.densityAt(grid.plan.beam, arrival.zip, arrival.error, kStrays),
            grid.origins.densityAt(grid.plan.beam, arrival.zip, arrival.decayError, kStrayDecays)};
  }

  /// Completes the score but for overlaps, and says whether those are worth looking for.
  HS_INLINE bool arrives(Candidate& track, const Leg& inwards, const Arrival& arrival, float beamOdds) const {
    track.score = track.score + inwards.score + roughLog(math::min(1.F, kBegins + inwards.tail) * beamOdds);
    track.zip = arrival.error < kSharpZip ? arrival.zip : NAN;
    return track.size >= pass.minLayers && track.score >= pass.trackScore - kOverlapCredit;
  }

  /// At the i-th of a track's first `layers` hits.
  HS_INLINE Stretch stretchAt(const Candidate& track, std::uint32_t i, std::uint32_t layers,
                              const Filter& fitted) const {
    const Spot other = grid.spots[track.places[i + 1 < layers ? i + 1 : i - 1]];
    return {other.x, other.y, other.z, i + 1 < layers ? 1.F : -1.F, fitted.k, fitted.kk};
  }

  /// Where a hit lies across its layer.
  HS_INLINE float levelOf(std::uint32_t place, bool disc) const {
    return *(disc ? &grid.spots[place].z : &grid.traits[place].r);
  }

  /// Whether a hit is on another sensor than the track's i-th, and than those from `firstAdded` on.
  HS_INLINE bool overlaps(std::uint32_t place, const Candidate& track, std::uint32_t i,
                          std::uint32_t firstAdded) const {
    const bool disc = grid.plan.surfaces[grid.traits[place].layer()].disc != 0;
    const float level = levelOf(place, disc);
    bool apart = areApart(level, levelOf(track.places[i], disc));
    for (std::uint32_t j = firstAdded; j < track.size; ++j) apart &= areApart(level, levelOf(track.places[j], disc));
    return apart;
  }

  static HS_INLINE bool takesOverlap(Candidate& track, const Sighting& best) {
    if (!(best.odds * kOverlap > 1) || track.size == TrackHits::kMaxPerTrack) return false;
    track.places[track.size++] = best.place;
    track.score += roughLog(best.odds * kOverlap) * kOverlapWorth;
    return true;
  }

  HS_INLINE void nominate(const Candidate& track, const KernelContext& context) const {
    if (!(track.score >= pass.trackScore)) return;
    const std::uint32_t index = atomic::add(*candidates.counter(), 1U);
    if (index >= room.size) return context.overflow(room, index + 1);
    Candidate& stored = candidates[index];
    stored.score = track.score;
    stored.name = track.name;
    stored.size = track.size;
    stored.zip = track.zip;
    const atomic::Key64 key = track.keyIn(round);
    for (std::uint32_t i = 0; i < track.size; ++i) {
      stored.places[i] = track.places[i];
      atomic::max(claims[track.places[i]], key);
    }
  }

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

 private:
  struct Stop {
    float x;
    float y;
    float z;
    float r;
    std::uint32_t layer;
  };

  HS_INLINE Stop stopAt(std::uint32_t place) const {
    const Spot spot = grid.spots[place];
    const Traits traits = grid.traits[place];
    return {spot.x, spot.y, spot.z, traits.r, traits.layer()};
  }

  /// The odds of a track having no hit where it crosses a layer.
  HS_INLINE float oddsOfMiss(const Surface& surface, const Crossing& at) const {
    if (dead.extents.size() != 0 && dead.isDead(surface.source, turnsOf(at.x, at.y), surface.disc != 0 ? at.r : at.z))
      return 1;
    return at.inside > at.slide + kEdge ? surface.inefficiency : kEdgeOdds;
  }

  /// Of a layer that a seed may have skipped between two of its hits.
  HS_INLINE float oddsOfSkip(std::uint32_t layer, const Stop& from, const Stop& to) const {
    const Surface& surface = grid.plan.surfaces[layer];
    const bool disc = surface.disc != 0;
    const float across = disc ? to.z - from.z : to.r - from.r;
    const float share = (surface.position - (disc ? from.z : from.r)) / across;
    const auto between = [&](float a, float b) { return a + share * (b - a); };
    Crossing at{between(from.x, to.x),
                between(from.y, to.y),
                between(from.z, to.z),
                between(from.r, to.r),
                0,
                surface.halfThickness * math::abs((disc ? to.r - from.r : to.z - from.z) / across)};
    at.inside = math::min((disc ? at.r : at.z) - surface.low, surface.high - (disc ? at.r : at.z));
    return share > 0 && share < 1 && at.inside > 0 ? oddsOfMiss(surface, at) : 1.F;
  }
};

}  // namespace hitstream::pixel::general
