#pragma once

// The arithmetic of following a track from layer to layer.

#include "model/Odds.h"
#include "model/Window.h"

namespace hitstream::pixel::general {

/// The half-width of a window, in standard deviations.
inline constexpr float kFollowGate = 5.F;
/// How well the edge of a layer is known, in cm.
inline constexpr float kEdge = 0.1F;

HS_INLINE bool touches(const Crossing& at) { return at.inside > -at.slide - kEdge; }

/// A box along a track.
struct Gate {
  float x;
  float y;
  float z;
  float cx;
  float cy;
  float halfCurvature;
  float slope;
  float maxAcross;
  float maxZ;
  float maxAhead;

  HS_INLINE bool holds(const Spot& spot) const {
    const float dx = spot.x - x;
    const float dy = spot.y - y;
    const float ahead = cx * dx + cy * dy;
    const float across = (cx * dy - cy * dx) - halfCurvature * ahead * ahead;
    return (math::abs(across) < maxAcross) & (math::abs((spot.z - z) - slope * ahead) < maxZ) &
           (math::abs(ahead) < maxAhead);
  }
};

/// Where to look for a track's hit. The window covers the gate.
struct Aim {
  Gate gate;
  Window window;
};

/// Around a point of the track that is within `depth` of a layer's sensors.
HS_INLINE Aim aimAt(const Filter& filter, const Surface& surface, const Crossing& at, const Approach& there,
                    float depth) {
  const bool disc = surface.disc != 0;
  const float perRadius = 1 / at.r;
  const float radial = (at.x * there.cx + at.y * there.cy) * perRadius;
  const float sine = math::abs(at.x * there.cy - at.y * there.cx) * perRadius;
  const float steepness = math::abs(filter.slope);
  // Hits may have larger errors than their layer's usual ones.
  const float blur = 2 * (surface.variancePhi + surface.varianceAlong);
  const float maxAcross = kFollowGate * roughRoot(there.acrossVariance + blur);
  const float maxZ = kFollowGate * roughRoot(there.zVariance + blur * (disc ? square(steepness) : 1.F));
  const float maxAhead =
      (depth + (disc ? maxZ : maxAcross * sine)) * roughPer(math::max(0.1F, disc ? steepness : math::abs(radial)));
  const float curvature = filter.bend * filter.k;
  const float margin = perRadius * (1.1F + 1.5F * maxAhead * perRadius);
  const float swing =
      ((maxAcross + maxAhead * (sine + maxAhead * math::abs(curvature))) * margin + kAzimuthError) * (1 / kTurn);
  const float slope = at.z * perRadius;
  const float step =
      (maxZ + math::abs(slope) * maxAcross * sine + maxAhead * math::abs(filter.slope - slope * radial)) * margin;
  const float turns = turnsOf(at.x, at.y);
  return {{at.x, at.y, at.z, there.cx, there.cy, 0.5F * curvature, filter.slope, maxAcross, maxZ, maxAhead},
          {turns - swing, turns + swing, slope - step, slope + step}};
}

HS_INLINE Aim aimAt(const Filter& filter, const Surface& surface, const Crossing& at) {
  return aimAt(filter, surface, at, filter.approach(at.x, at.y, at.z, filter.bend), surface.halfThickness);
}

HS_INLINE Match matchOf(const Filter& filter, const Point& hit) {
  const Approach to = filter.approach(hit);
  return matchOf(hit, to, filter.blurAt(hit, to), filter);
}

/// The filter beyond a hit.
HS_INLINE Filter afterHit(Filter filter, const Point& hit) {
  const Approach to = filter.approach(hit);
  filter.update(hit, to, filter.blurAt(hit, to));
  filter.scatter(hit);
  return filter;
}

/// The filter beyond a layer that gave no hit.
HS_INLINE Filter afterHole(Filter filter, const Surface& surface, const Crossing& at, float softness) {
  filter.move(filter.approach(at.x, at.y, at.z, filter.bend), at.x, at.y, at.z, filter.bend);
  filter.scatter(surface.scattering, surface.disc, at.r, softness);
  return filter;
}

/// A filter beyond the last of three hits, and their odds.
struct Begun {
  Filter filter;
  float odds;
};

HS_INLINE Begun beginWith(const Point& first, const Point& second, const Point& third) {
  Start start = startFrom(first, second, third);
  const float odds = oddsOfStart(start, first, second, third);
  start.filter.scatter(third);
  return {start.filter, odds};
}

/// Where a track that travels inwards meets the beam.
struct Arrival {
  float zip;
  float error;
  /// With the way that it may have come, if it is from a decay.
  float decayError;
};

HS_INLINE Arrival arrivalOf(const Filter& filter, const Beam& beam) {
  const Approach there = filter.approach(0, 0, 0, beam.bend);
  const float error = math::sqrt(there.zVariance);
  return {-there.z, error, error + math::abs(there.across) * math::sqrt(1 + square(filter.slope))};
}

/// What the search for overlaps needs of a track, at one of its hits.
struct Stretch {
  /// Of its next hit inwards; or, with a sign of -1, outwards.
  float x;
  float y;
  float z;
  float sign;
  float k;
  float kk;
};

struct Overlook {
  Filter filter;
  Aim aim;
};

/// Near each hit the track is known from that hit and its neighbour, so the order of the filter does not matter.
HS_INLINE Overlook overlookOf(const Point& hit, const Stretch& track, const Surface& surface) {
  const float dx = track.x - hit.x;
  const float dy = track.y - hit.y;
  const float chord = math::sqrt(dx * dx + dy * dy);
  const float perChord = track.sign / chord;
  const float sine = clamp(-0.5F * hit.bend * track.k * chord * track.sign, -1, 1);
  const float cosine = math::sqrt(1 - sine * sine);
  Filter local{};
  local.x = hit.x;
  local.y = hit.y;
  local.z = hit.z;
  local.cx = (cosine * dx - sine * dy) * perChord;
  local.cy = (cosine * dy + sine * dx) * perChord;
  local.k = track.k;
  local.slope = (track.z - hit.z) * perChord / arcOverChord(sine);
  local.bend = hit.bend;
  const Blur blur = blurOf(hit, math::min(1.F, square((hit.x * local.cy - hit.y * local.cx) / hit.r)), local.slope);
  local.uu = blur.across;
  local.zz = blur.z;
  local.aa = 2 * blur.across * perChord * perChord + 0.25F * square(hit.bend * chord) * track.kk;
  local.tt = 2 * blur.z * perChord * perChord;
  local.scatter(hit.scattering, hit.disc, hit.r, softnessOf(track.k, track.kk));

  const float depth = surface.halfThickness + math::abs((hit.disc != 0 ? hit.z : hit.r) - surface.position);
  const float reach2 = square(depth) / (hit.disc != 0 ? square(local.slope) : 1.F);
  Approach there{};
  there.cx = local.cx;
  there.cy = local.cy;
  there.acrossVariance = local.uu + reach2 * local.aa;
  there.zVariance = local.zz + reach2 * local.tt;
  return {local, aimAt(local, surface, {hit.x, hit.y, hit.z, hit.r, 0, 0}, there, depth)};
}

}  // namespace hitstream::pixel::general
