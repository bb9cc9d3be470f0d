#pragma once

// A seed is three hits. A middle hit and an outer one make a helix with the beam, which says where to look for the
// inner one. Each such pair takes the inner hit that fits it best.

#include "model/Follow.h"

namespace hitstream::pixel::general {

/// The widest window for an inner hit, in standard deviations.
inline constexpr float kSeedGate = 4.F;
/// The most that a hit's distance across the track, and its cluster, add to its misfit: tracks may miss the beam, and
/// clusters may be damaged.
inline constexpr float kSeedLateralCap = 5.F;
inline constexpr float kSeedSizeCap = 5.F;
/// Scales the odds that a pair can hope for, and with them its window.
inline constexpr float kPairSlack = 0.15F;
/// By how many pixels a pass that cuts on clusters lets one be too short, and too long. A middle hit's cuts
/// narrow its window, so they are tighter.
inline constexpr float kShortBy = 1.2F;
inline constexpr float kLongBy = 2.F;
inline constexpr float kOuterLongBy = 2.5F;
/// A pair scatters as the softest track that it can be within this distance of the beam, in cm.
inline constexpr float kSoftTip = 0.3F;

/// A middle hit, with what its pairs need of it.
struct Middle {
  float x;
  float y;
  float z;
  float r;
  float turns;
  float size;
  float bend;
  float scattering;
  float disc;
  float depthInPixels;
  float variancePhi;
  float varianceAlong;
  float room;
};

HS_INLINE Middle middleOf(const Point& hit) {
  return {hit.x,
          hit.y,
          hit.z,
          hit.r,
          turnsOf(hit.x, hit.y),
          hit.size,
          hit.bend,
          hit.scattering,
          hit.disc,
          hit.depthInPixels,
          hit.variancePhi,
          hit.varianceAlong,
          hit.room};
}

/// What a pair expects of its inner hit.
struct Expectation {
  /// The direction outwards at the middle hit.
  float cx;
  float cy;
  float curvature;
  float slope;
  /// The inverse variances of the hit's distance from the helix, for a track from the beam.
  float acrossWeight;
  float zWeight;
  float maxChi2;
  float maxAcross;
  float size;
};

/// How badly an inner hit fits, or kNoMatch.
HS_INLINE float misfitOf(float mx, float my, float mz, const Expectation& pair, const Spot& inner) {
  const float dx = inner.x - mx;
  const float dy = inner.y - my;
  const float chord2 = dx * dx + dy * dy;
  const float across = (pair.cx * dy - pair.cy * dx) - 0.5F * pair.curvature * chord2;
  const float chord = math::sqrt(chord2);
  const float zChi2 =
      square((inner.z - mz) + pair.slope * chord * arcOverChord(0.5F * pair.curvature * chord)) * pair.zWeight;
  const float acrossChi2 = square(across) * pair.acrossWeight;
  const float size = math::min(kSeedSizeCap, 2 * square(excessOf(inner.size, pair.size)));
  const bool fits = (zChi2 < pair.maxChi2) & (math::abs(across) < pair.maxAcross) & (inner.size >= 0) &
                    (pair.cx * dx + pair.cy * dy < 0);
  return fits ? zChi2 + math::min(acrossChi2, kSeedLateralCap + 0.02F * acrossChi2) +
                    (hasLength(inner.size) ? size : 1.F)
              : kNoMatch;
}

struct Pair {
  bool possible;
  Expectation expectation;
  Window window;
};

/// What a middle hit asks of an outer one.
struct Pairing {
  float x;
  float y;
  float z;
  float r;
  /// Half the largest curvature, times the middle hit's radius.
  float sine;
  /// The least and the most of dz over the chord.
  float lowestSlope;
  float highestSlope;
  /// Of the outer layer, if clusters are cut on; else 0.
  float depthInPixels;
};

/// Where a middle hit looks for outer ones on one of its links.
struct Reach {
  Window window;
  Pairing pairing;
  /// The share of the link's range of azimuth that the window covers. It is less than 1 where hits are crowded.
  float share;
};

/// The window is empty if its lowest turn is above its highest.
HS_INLINE Reach reachOf(const Middle& middle, const Link& link, const Surface& outer, const Pass& pass) {
  // From the slope z / r to that against a chord, and for scattering.
  constexpr float kBent = 0.1F;
  constexpr float kMargin = 0.02F;
  const float perRadius = 1 / middle.r;
  const float own = middle.z * perRadius;
  const float scale = 1 + math::abs(own);
  float lowest = (middle.z - pass.maxZ) * perRadius;
  float highest = (middle.z - pass.minZ) * perRadius;
  lowest -= kBent * math::abs(lowest);
  highest += kBent * math::abs(highest);

  // GCC vectorises no condition that joins these two.
  const float uncut = hasLength(pass.cutsClusters * (1 - middle.disc) * middle.size) ? 0 : INFINITY;
  const float perDepth = roughPer(math::max(1e-3F, middle.depthInPixels));
  const float steepest = (middle.size - kClusterExcess + kShortBy) * perDepth + uncut;
  const float flattest = (middle.size - kClusterExcess - kLongBy) * perDepth - uncut;
  lowest = math::max(lowest, -steepest);
  highest = math::min(highest, steepest);
  lowest = lowest > -flattest ? math::max(lowest, flattest) : lowest;
  highest = highest < flattest ? math::min(highest, -flattest) : highest;

  const float near = 1 - middle.r * roughPer(outer.position - outer.halfThickness);
  const float far = 1 - middle.r * roughPer(outer.position + outer.halfThickness);
  const float down = math::min(near * (lowest - own), far * (lowest - own)) - kMargin * scale;
  const float up = math::max(near * (highest - own), far * (highest - own)) + kMargin * scale;
  const float low = own + math::max(link.lowestStep * scale, outer.disc != 0 ? -INFINITY : down);
  const float high = own + math::min(link.highestStep * scale, outer.disc != 0 ? INFINITY : up);

  const float expected = 2 * kTurn * link.swing * (high - low) * square(middle.r);
  const float share = clamp(pass.mostOuterHits * link.worth * middle.room * roughPer(expected), pass.leastShare, 1);
  // A track turns by less than a quarter turn times the sine of its angle to the radius.
  const float aside = math::abs(middle.turns - pass.centre);
  const float turned = 0.25F * (0.5F * pass.maxCurvature * middle.r + pass.maxTip * perRadius);
  const bool open = (lowest < highest) & (low < high) & (widthOf(middle.size) <= pass.widest) &
                    (math::min(aside, 1 - aside) <= pass.halfWidth + turned);
  const float swing = open ? link.swing * share : -1;
  return {{middle.turns - swing, middle.turns + swing, low, high},
          {middle.x, middle.y, middle.z, middle.r, 0.5F * pass.maxCurvature * share * middle.r, lowest, highest,
           pass.cutsClusters * (1 - outer.disc) * outer.depthInPixels},
          open ? share : 1};
}

/// A first test of an outer hit.
HS_INLINE bool mayPair(const Pairing& middle, const Spot& outer, float maxTip, Width widest) {
  const float dx = outer.x - middle.x;
  const float dy = outer.y - middle.y;
  const float dz = outer.z - middle.z;
  const float chord = roughRoot(dx * dx + dy * dy);
  const float r = roughRoot(outer.x * outer.x + outer.y * outer.y);
  const float excess = (outer.size - kClusterExcess) * chord - middle.depthInPixels * math::abs(dz);
  return (math::abs(middle.x * outer.y - middle.y * outer.x) < chord * (middle.sine * r + maxTip)) & (outer.size >= 0) &
         (widthOf(outer.size) <= widest) & (r > middle.r) & (dz > middle.lowestSlope * chord) &
         (dz < middle.highestSlope * chord) &
         ((middle.depthInPixels == 0) | !hasLength(outer.size) |
          ((excess > -kShortBy * chord) & (excess < kOuterLongBy * chord)));
}

/// `half` is half the size of the pair's curvature.
HS_INLINE float oddsOfClusters(const Middle& middle, const Spot& outer, const Surface& outerLayer, float slope,
                               float half, float outerR) {
  return oddsOfLength(middle.size, middle.depthInPixels, middle.disc, slope) *
         oddsOfLength(outer.size, outerLayer.depthInPixels, outerLayer.disc, slope) *
         oddsOfWidth(middle.size, half * middle.r) * oddsOfWidth(outer.size, half * outerR);
}

HS_INLINE Pair pairOf(const Middle& middle, const Spot& outer, const Surface& inner, const Surface& outerLayer,
                      float linkOdds, const Pass& pass, const Beam& beam) {
  const float dx = outer.x - middle.x;
  const float dy = outer.y - middle.y;
  const float perChord = finePerRoot(dx * dx + dy * dy);
  const float chord = (dx * dx + dy * dy) * perChord;
  const float outerR = roughRoot(outer.x * outer.x + outer.y * outer.y);
  const float perRadii = roughPer(middle.r * outerR);
  const float half = (middle.x * outer.y - middle.y * outer.x) * perRadii * perChord;
  const float slope = (outer.z - middle.z) * perChord / arcOverChord(half * chord);
  const float sine = half * middle.r;
  const float cosine = roughRoot(math::max(0.F, 1 - sine * sine));
  const float middleArc = arcOverChord(sine);
  const float z0 = middle.z - slope * middle.r * middleArc;
  const float perRadius = outerR * perRadii;

  // The radii between which it crosses the inner layer.
  const float perSlope = 1 / math::max(1e-3F, math::abs(slope));
  const float toDisc = (slope < 0 ? z0 - inner.position : inner.position - z0) * perSlope;
  const float centre = inner.disc != 0 ? toDisc * (1 - square(half * toDisc) * (1.F / 6)) : inner.position;
  const float depth = inner.halfThickness * (inner.disc != 0 ? perSlope : 1.F);
  const float nearest = math::max(0.5F * centre, centre - depth);
  const float farthest = centre + depth;
  const float perNearest = 1 / nearest;
  const float nearArc = arcOverChord(half * nearest);
  const float farArc = arcOverChord(half * farthest);
  const float nearSlope = z0 * perNearest + slope * nearArc;
  const float farSlope = z0 / farthest + slope * farArc;

  const float gap = middle.r - nearest;
  const float lever = gap * (outerR - nearest) * perRadii;
  const float perBend = roughPer(math::max(1e-9F, math::abs(middle.bend)));
  const float k = (2 * math::abs(half) + math::min(kSoftTip, pass.maxTip) * perRadii) * perBend;
  const float softness = middle.bend != 0 ? math::min(k * k, kUnknownCurvature) : softnessOf(0, kUnknownCurvature);
  const float kink = kinkVariance(middle.scattering, middle.disc, softness, slope, cosine);
  const float ratio = gap * perChord;
  const float hits = 1 + square(ratio) + square(1 + ratio);
  const float zBlur = math::max(middle.varianceAlong * (middle.disc != 0 ? slope * slope : 1.F),
                                inner.varianceAlong * (inner.disc != 0 ? slope * slope : 1.F));
  const float zVariance =
      kink * (1 + slope * slope) * gap * gap + hits * (zBlur + middle.variancePhi * square(slope * sine));
  const float acrossVariance = 2 * kink * square(nearest * lever) + 2 * middle.variancePhi +
                               beam.widthVariance * lever * lever +
                               square(0.1F * beam.fieldSpread * half * nearest * gap);
  const float perAcrossError = roughPerRoot(acrossVariance);
  const float perZError = roughPerRoot(zVariance);

  // The odds of a seed whose inner hit is just where it is expected, but for the density of that hit across the track.
  // The hits of the other two layers are taken to be as dense as the middle one's. The better those odds, the wider
  // the window that can still give a seed.
  const float byOuter = 2 * spectrumAt(square(2 * half * perBend)) * perChord * middle.r * perRadii * perBend;
  const float cluster = oddsOfClusters(middle, outer, outerLayer, slope, math::abs(half), outerR);
  const float odds = (middle.bend != 0 ? math::min(40.F, byOuter) : 40.F) * densityAlong(beam, z0) * middle.r *
                     perChord * square(middle.room * outerR * centre * square(perRadius)) * cluster * linkOdds *
                     kPairSlack * roughPer(pass.seedOdds) * perZError;
  const float spare = 0.4F * odds * perAcrossError;
  const float maxChi2 = math::min(square(kSeedGate), 6 * (roughRoot(roughRoot(spare)) - 0.7F));
  const float gate = roughRoot(math::max(0.F, maxChi2));
  const float maxTip = roughRoot(0.5F * beam.decayShare * beam.decayTip * odds * roughPer(lever)) - beam.decayTip;
  const float maxAcross = clamp(maxTip, 0, pass.maxTip) * lever + gate * acrossVariance * perAcrossError;
  const float maxZ = gate * zVariance * perZError;

  const float along = inner.disc != 0 ? centre : z0 + slope * centre * nearArc;
  const float slack = inner.disc != 0 ? depth + maxZ * perSlope : maxZ + depth * math::abs(slope);
  const bool possible = (z0 > pass.minZ) & (z0 < pass.maxZ) & (math::abs(half) * outerR < 0.95F) & (gap > 0) &
                        (centre > 0) & (along > inner.low - slack) & (along < inner.high + slack) & (spare > 1);

  const float turned = half * (0.5F * (nearest * nearArc + farthest * farArc) - middle.r * middleArc);
  const float swing =
      (1.2F * maxAcross * perNearest + 1.2F * math::abs(half) * (inner.disc != 0 ? slack : depth) + kAzimuthError) *
      (1 / kTurn);
  const float turns = middle.turns + turned * (1 / kTurn);
  // A hit that lies aside is at another distance from the middle one, and so at another z.
  const float aside = math::abs(sine) + maxAcross * perNearest;
  const float blur = (1.1F * maxZ + math::abs(slope) * aside * maxAcross) * perNearest;
  return {possible,
          {(cosine * middle.x - sine * middle.y) * perRadius, (cosine * middle.y + sine * middle.x) * perRadius,
           2 * half, slope, square(perAcrossError), square(perZError), maxChi2, maxAcross,
           inner.depthInPixels * (inner.disc != 0 ? math::min(1.F, perSlope) : math::abs(slope))},
          {turns - swing, turns + swing, math::min(nearSlope, farSlope) - blur, math::max(nearSlope, farSlope) + blur}};
}

HS_INLINE float oddsOfSeed(const Point& inner, const Point& middle, const Point& outer, const Beam& beam) {
  const Begun begun = beginWith(outer, middle, inner);
  const float zip = densityAlong(beam, arrivalOf(begun.filter, beam).zip);
  return begun.odds * oddsAtBeam(begun.filter, beam, {zip, zip});
}

}  // namespace hitstream::pixel::general
