#pragma once

// Follows each seed outwards, fits it back inwards and follows it there, taking on each layer the hit with the best
// odds. A candidate that scores well enough gathers the hits of overlapping sensors, and claims all its hits.

#include "Candidate.h"
#include "FindSeeds.h"

namespace hitstream::pixel::general {

inline constexpr float kFollowGate = 5.F;
inline constexpr float kOverlapCredit = 3.F;
inline constexpr float kStrays = 0.1F;
inline constexpr float kStrayDecays = 0.5F;
inline constexpr float kSharpZip = 0.04F;
inline constexpr float kEdge = 0.1F;
inline constexpr float kHiddenOdds = 0.3F;
inline constexpr float kSensorGap = 0.015F;
inline constexpr float kOverlapKink = 1.F;
inline constexpr float kOverlapWorth = 0.3F;

struct FollowSeeds {
  static constexpr const char* kName = "FollowSeeds";
  static constexpr unsigned kThreads = 64;

  Grid grid;
  Pass pass;
  std::uint32_t round;
  /// They are left as zeros.
  Span<atomic::Key64> bestSeeds;
  /// See FindSeeds.
  List<std::uint32_t> seeds;
  List<Candidate> candidates;
  Room room;
  Span<atomic::Key64> claims;

  /// `seed` is a place in bestSeeds that holds one.
  HS_INLINE void follow(std::uint32_t seed, const KernelContext& context) const {
    const atomic::Key64 key = bestSeeds[seed];
    bestSeeds[seed] = 0;
    const std::uint32_t middle = seed / kMostSeeds;
    Candidate track;
    track.places[0] = SeedKey::innerPlace(key);
    track.places[1] = middle;
    track.places[2] = grid.placeOfNumber[SeedKey::outerNumber(key)];
    track.size = 3;
    track.name = grid.traits[middle].number() * kMostSeeds + seed % kMostSeeds;
    if (!grow(track)) return;

    const std::uint32_t index = atomic::add(*candidates.counter(), 1U);
    if (index >= room.size) return context.overflow(room, index + 1);
    Candidate& stored = candidates[index];
    stored.score = track.score;
    stored.name = track.name;
    stored.size = track.size;
    stored.zip = track.zip;
    for (std::uint32_t i = 0; i < track.size; ++i) {
      stored.places[i] = track.places[i];
      atomic::max(claims[track.places[i]], track.keyIn(round));
    }
  }

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

 private:
  struct Found {
    float odds = 0;
    std::uint32_t place = 0;
    /// Whether a hit of another track lies there, which may hide this one's.
    bool hidden = false;
  };

  /// The best hit of a layer that is `allowed`, near a point of the track that is within `depth` of its sensors.
  template <class Allowed>
  HS_INLINE Found search(const Filter& filter, std::uint32_t layer, const Crossing& at, const Approach& there,
                         float depth, Allowed allowed) const {
    const Surface& surface = grid.plan.surfaces[layer];
    const float perRadius = 1 / at.r;
    const float cosine = math::abs(at.x * there.cx + at.y * there.cy) * perRadius;
    const float sine = math::abs(at.x * there.cy - at.y * there.cx) * perRadius;
    const float steepness = math::abs(filter.slope);
    // Hits may have larger errors than their layer's usual ones.
    const float blur = 2 * (surface.variancePhi + surface.varianceAlong);
    const float maxAcross = kFollowGate * math::sqrt(there.acrossVariance + blur);
    const float maxZ = kFollowGate * math::sqrt(there.zVariance + blur * (surface.disc != 0 ? square(steepness) : 1.F));
    // How far ahead or behind on the track a hit can be.
    const float slide = (surface.disc != 0 ? depth + maxZ : depth + maxAcross * sine) /
                        math::max(0.1F, surface.disc != 0 ? steepness : cosine);
    const float margin = perRadius * (1.1F + 1.5F * slide * perRadius);
    const float swing =
        ((maxAcross + slide * (sine + slide * math::abs(filter.bend * filter.k))) * margin + kAzimuthError) *
        (1 / kTurn);
    const float slope = at.z * perRadius;
    const float radial = (at.x * there.cx + at.y * there.cy) * perRadius;
    const float step =
        (maxZ + math::abs(slope) * maxAcross * sine + slide * math::abs(filter.slope - slope * radial)) * margin;
    const float turns = turnsOf(at.x, at.y);

    const auto isNear = [&](std::uint32_t place) {
      const Spot spot = grid.spots[place];
      const float dx = spot.x - at.x;
      const float dy = spot.y - at.y;
      const float ahead = there.cx * dx + there.cy * dy;
      const float across = (there.cx * dy - there.cy * dx) - 0.5F * filter.bend * filter.k * ahead * ahead;
      const bool near = (math::abs(across) < maxAcross) & (math::abs((spot.z - at.z) - filter.slope * ahead) < maxZ) &
                        (math::abs(ahead) < slide);
      return near && allowed(place);
    };

    Found best;
    Cursor cursor = grid.open(layer, {turns - swing, turns + swing, slope - step, slope + step});
    for (;;) {
      // In a loop of its own, so that the lanes of a warp do the rest together.
      bool more = grid.advance(cursor);
      while (more && !isNear(cursor.place)) more = grid.advance(cursor);
      if (!more) return best;
      const std::uint32_t place = cursor.place;
      const Point hit = grid.pointAt(place);
      const Approach to = filter.approach(hit);
      const Match match = matchOf(hit, to, filter.blurAt(hit, to), filter.slope);
      if (hit.size < 0) {
        best.hidden |= match.chi2 < square(kFollowGate);
      } else if (match.odds > best.odds || (match.odds == best.odds && match.odds > 0 &&
                                            grid.traits[place].number() < grid.traits[best.place].number())) {
        best.odds = match.odds;
        best.place = place;
      }
    }
  }

  /// The odds of a track having no hit where it crosses a layer.
  HS_INLINE float oddsOfMiss(const Surface& surface, float inside, float slide) const {
    return inside > slide + kEdge ? surface.inefficiency : 0.6F;
  }

  struct Extension {
    /// Of the hits that were added, and the layers that were missed before the last of them.
    float score = 0;
    /// Of those missed layers alone.
    float holes = 1;
    /// Of the layers missed after it.
    float tail = 1;
  };

  /// Adds the hits of the layers of a road from `next` on, going by `step`. The filter stands at the track's last hit.
  HS_INLINE Extension extend(Candidate& track, Filter& filter, std::int32_t next, std::int32_t end,
                             std::int32_t step) const {
    // Of two layers missed in a row.
    constexpr float kLost = 0.005F;
    Extension extension;
    for (; next != end && extension.tail > kLost && track.size < TrackHits::kMaxPerTrack; next += step) {
      // In a loop of its own, so that the lanes of a warp search together.
      Crossing at{};
      for (; next != end; next += step) {
        at = crossingOf(filter, grid.plan.surfaces[grid.plan.roads[next]]);
        if (at.inside > -at.slide - kEdge) break;
      }
      if (next == end) break;
      const std::uint32_t layer = grid.plan.roads[next];
      const Surface& surface = grid.plan.surfaces[layer];
      const Approach there = filter.approach(at.x, at.y, at.z, filter.bend);
      const Found found = search(filter, layer, at, there, surface.halfThickness, [](std::uint32_t) { return true; });
      const float miss = math::max(found.hidden ? kHiddenOdds : 0.F, oddsOfMiss(surface, at.inside, at.slide));
      if (found.odds > math::max(miss, extension.tail < 0.2F ? 1.F : 0.F)) {
        const Point hit = grid.pointAt(found.place);
        const Approach to = filter.approach(hit);
        filter.update(hit, to, filter.blurAt(hit, to));
        filter.scatter(hit);
        track.places[track.size++] = found.place;
        extension.score += roughLog(found.odds * extension.tail);
        extension.holes *= extension.tail;
        extension.tail = 1;
      } else {
        extension.tail *= miss;
        if (at.inside < 0) continue;
        filter.move(there, at.x, at.y, at.z, filter.bend);
        filter.scatter(surface.scattering, surface.disc, at.r, filter.softness());
      }
    }
    return extension;
  }

  /// Of the layers that a seed has skipped between two of its hits.
  HS_INLINE float oddsOfSkip(std::uint32_t layer, const Point& from, const Point& to) const {
    const Surface& surface = grid.plan.surfaces[layer];
    const float rate = surface.disc != 0 ? (to.r - from.r) / (to.z - from.z) : (to.z - from.z) / (to.r - from.r);
    const float start = surface.disc != 0 ? from.z : from.r;
    const float along = (surface.disc != 0 ? from.r : from.z) + rate * (surface.position - start);
    const bool between = (surface.position - start) * ((surface.disc != 0 ? to.z : to.r) - surface.position) > 0;
    const float inside = math::min(along - surface.low, surface.high - along);
    return between && inside > 0 ? oddsOfMiss(surface, inside, surface.halfThickness * math::abs(rate)) : 1.F;
  }

  /// Gives a seed all its hits and its score, and says whether that is good enough.
  HS_INLINE bool grow(Candidate& track) const {
    Point inner = grid.pointAt(track.places[0]);
    Point middle = grid.pointAt(track.places[1]);
    Point outer = grid.pointAt(track.places[2]);
    const std::uint32_t road = roadOf((outer.z - inner.z) / (outer.r - inner.r));
    const auto first = static_cast<std::int32_t>(grid.plan.roadStart[road]);
    const auto end = static_cast<std::int32_t>(grid.plan.roadStart[road + 1]);
    std::int32_t before = first - 1;
    std::int32_t after = first;
    float misses = 1;
    for (; after != end && grid.plan.roads[after] <= layerOf(track.places[2]); ++after) {
      const std::uint32_t layer = grid.plan.roads[after];
      if (layer < layerOf(track.places[0])) {
        before = after;
      } else if (layer != layerOf(track.places[0]) && layer < layerOf(track.places[1])) {
        misses *= oddsOfSkip(layer, inner, middle);
      } else if (layer != layerOf(track.places[2]) && layer > layerOf(track.places[1])) {
        misses *= oddsOfSkip(layer, middle, outer);
      }
    }

    if (after != end) {
      Filter filter = startFrom(inner, middle, outer).filter;
      filter.scatter(outer);
      const Extension outwards = extend(track, filter, after, end, 1);
      misses *= outwards.holes * math::max(outwards.tail, math::min(1.F, kEnds + outwards.tail));
    }
    if (track.size + static_cast<std::uint32_t>(before + 1 - first) < pass.minLayers) return false;

    // From here on the outermost hit is first.
    for (std::uint32_t i = 0, j = track.size - 1; i < j; ++i, --j) {
      const std::uint32_t place = track.places[i];
      track.places[i] = track.places[j];
      track.places[j] = place;
    }
    if (track.size > 3) {
      outer = grid.pointAt(track.places[0]);
      middle = grid.pointAt(track.places[1]);
      inner = grid.pointAt(track.places[2]);
    }
    const Start start = startFrom(outer, middle, inner);
    float score = roughLog(oddsOfStart(start, outer, middle, inner) * misses);
    Filter filter = start.filter;
    filter.scatter(inner);
    for (std::uint32_t i = 3; i < track.size; ++i) {
      const Point hit = grid.pointAt(track.places[i]);
      const Approach to = filter.approach(hit);
      const Blur blur = filter.blurAt(hit, to);
      score += roughLog(matchOf(hit, to, blur, filter.slope).odds);
      filter.update(hit, to, blur);
      filter.scatter(hit);
    }
    const Extension inwards = extend(track, filter, before, first - 1, -1);
    const Beam& beam = grid.plan.beam;
    const Approach there = filter.approach(0, 0, 0, beam.bend);
    const float zip = -there.z;
    const float error = math::sqrt(there.zVariance);
    const float decayError = error + math::abs(there.across) * math::sqrt(1 + square(filter.slope));
    const ZipDensity density{grid.origins.densityAt(beam, zip, error, kStrays),
                             grid.origins.densityAt(beam, zip, decayError, kStrayDecays)};
    track.score = score + inwards.score +
                  roughLog(math::min(1.F, kBegins + inwards.tail) * oddsAtBeam(filter, there, beam, density));
    track.zip = error < kSharpZip ? zip : NAN;
    if (track.size < pass.minLayers || !(track.score >= pass.trackScore - kOverlapCredit)) return false;
    addOverlaps(track, filter);
    return track.score >= pass.trackScore;
  }

  /// Near each hit the track is known from that hit and the next, so the order of the filter does not matter.
  HS_INLINE void addOverlaps(Candidate& track, const Filter& fitted) const {
    const std::uint32_t layers = track.size;
    for (std::uint32_t i = 0; i < layers; ++i) {
      const Point hit = grid.pointAt(track.places[i]);
      const Spot other = grid.spots[track.places[i + 1 < layers ? i + 1 : i - 1]];
      const float dx = other.x - hit.x;
      const float dy = other.y - hit.y;
      const float chord = math::sqrt(dx * dx + dy * dy);
      const float perChord = (i + 1 < layers ? 1 : -1) / chord;
      const float sine = clamp(-0.5F * hit.bend * fitted.k / perChord, -1, 1);
      const float cosine = math::sqrt(1 - sine * sine);
      Filter local{};
      local.x = hit.x;
      local.y = hit.y;
      local.z = hit.z;
      local.cx = (cosine * dx - sine * dy) * perChord;
      local.cy = (cosine * dy + sine * dx) * perChord;
      local.k = fitted.k;
      local.slope = (other.z - hit.z) * perChord / arcOverChord(sine);
      local.bend = hit.bend;
      const Blur blur = blurOf(hit, math::min(1.F, square((hit.x * local.cy - hit.y * local.cx) / hit.r)), local.slope);
      local.uu = blur.across;
      local.zz = blur.z;
      local.aa = 2 * blur.across * perChord * perChord + 0.25F * square(hit.bend * chord) * fitted.kk;
      local.tt = 2 * blur.z * perChord * perChord;
      local.scatter(kOverlapKink * hit.scattering, hit.disc, hit.r, fitted.softness());

      const std::uint32_t layer = layerOf(track.places[i]);
      const Surface& surface = grid.plan.surfaces[layer];
      const float level = surface.disc != 0 ? hit.z : hit.r;
      const float depth = surface.halfThickness + math::abs(level - surface.position);
      const float reach2 = square(depth) / (surface.disc != 0 ? square(local.slope) : 1.F);
      Approach there{};
      there.cx = local.cx;
      there.cy = local.cy;
      there.acrossVariance = local.uu + reach2 * local.aa;
      there.zVariance = local.zz + reach2 * local.tt;
      const std::uint32_t firstAdded = track.size;
      const auto levelOf = [&](std::uint32_t place) {
        return surface.disc != 0 ? grid.spots[place].z : grid.traits[place].r;
      };
      const auto onAnotherSensor = [&](std::uint32_t place) {
        bool apart = math::abs(levelOf(place) - level) > kSensorGap;
        for (std::uint32_t j = firstAdded; j < track.size; ++j) {
          apart &= math::abs(levelOf(place) - levelOf(track.places[j])) > kSensorGap;
        }
        return apart;
      };
      while (track.size < TrackHits::kMaxPerTrack) {
        const Found found = search(local, layer, {hit.x, hit.y, hit.z, hit.r, 0, 0}, there, depth, onAnotherSensor);
        if (!(found.odds * kOverlap > 1)) break;
        track.places[track.size++] = found.place;
        track.score += roughLog(found.odds * kOverlap) * kOverlapWorth;
      }
    }
  }

  HS_INLINE std::uint32_t layerOf(std::uint32_t place) const { return grid.traits[place].layer(); }
};

}  // namespace hitstream::pixel::general
