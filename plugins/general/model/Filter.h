#pragma once

// A Kalman filter in two parts: a circle across the field, and a line in z against the path along that circle. It steps
// from hit to hit, so the shape of a layer does not enter, and it holds for any field down to none.

#include "model/Rough.h"
#include "plan/Plan.h"

namespace hitstream::pixel::general {

/// A hit, with what its layer and zone add.
struct Point {
  float x;
  float y;
  float z;
  float r;
  float variancePhi;
  float varianceAlong;
  float bend;
  /// See Surface.
  float scattering;
  /// 1 on a disc, 0 on a cylinder.
  float disc;
  /// The area across a track from the beam that holds one unused hit, in cm^2.
  float room;
  /// Of its cluster; see ClusterSize.h.
  float size;
  float depthInPixels;
};

/// The variance of charge / pT before any measurement, in 1/GeV^2.
inline constexpr float kUnknownCurvature = 400;

/// The square of charge / pT that decides how much a track scatters. One of unknown momentum is taken to have 0.7 GeV.
HS_INLINE float softnessOf(float k, float variance) { return k * k + math::min(variance, 2.F); }

/// The variance of the kink in azimuth. That in slope is 1 + slope^2 times as large.
HS_INLINE float kinkVariance(float scattering, float disc, float softness, float slope, float cosine) {
  constexpr float kPionMass2 = 0.0195F;
  const float stretch = 1 + slope * slope;
  const float normal = math::max(0.2F, math::abs(disc != 0 ? slope : cosine));
  return scattering * softness * (stretch + kPionMass2 * softness) * roughPerRoot(normal * normal * stretch);
}

/// The variances of a hit across a track, and in z at a fixed path.
struct Blur {
  float across;
  float z;
};

/// `sine2` is the square of the sine between the track and the radius.
HS_INLINE Blur blurOf(const Point& hit, float sine2, float slope) {
  const float radial = hit.disc * hit.varianceAlong;
  const float cosine2 = 1 - sine2;
  return {hit.variancePhi * cosine2 + radial * sine2,
          (hit.varianceAlong - radial) + slope * slope * (radial * cosine2 + hit.variancePhi * sine2)};
}

/// From a filter to the place where it passes a point.
struct Approach {
  /// How far the point lies to the left of the track, and above it.
  float across;
  float z;
  /// The variances of those two, without the point's own.
  float acrossVariance;
  float zVariance;
  float path;
  /// The direction there.
  float cx;
  float cy;
  /// The derivatives of the offset by the direction and by k, and the cosine of the turn.
  float byAngle;
  float byK;
  float cosine;
  float bend;
};

struct Filter {
  float x;
  float y;
  float z;
  /// The direction of travel across the field, which may be towards the beam.
  float cx;
  float cy;
  /// The curvature over the bend: charge / pT on the way outwards.
  float k;
  /// dz over the path across the field.
  float slope;
  float bend;
  /// The covariance of the offset to the left (u), the direction (a) and k, and that of z and the slope (t).
  float uu, ua, uk, aa, ak, kk;
  float zz, zt, tt;

  HS_INLINE float softness() const { return softnessOf(k, kk); }

  HS_INLINE Approach approach(float px, float py, float pz, float bendThere) const {
    const float meanBend = 0.5F * (bend + bendThere);
    const float curvature = meanBend * k;
    const float dx = px - x;
    const float dy = py - y;
    const float ahead = cx * dx + cy * dy;
    const float left = cx * dy - cy * dx;
    const float halfChord2 = 0.5F * (dx * dx + dy * dy);
    const float across = left - curvature * halfChord2;
    const float scale = 1 + curvature * across;
    const float cosine = (1 - curvature * left) * scale;
    const float sine = curvature * ahead * scale;
    // The Pade approximant of the arc tangent of half the turn.
    const float base = 2 - curvature * (left + across);
    const float base2 = 15 * base * base;
    const float turn2 = square(curvature * ahead);
    const float path = 2 * ahead * (base2 + 4 * turn2) / (base * (base2 + 9 * turn2));
    const float byK = meanBend * halfChord2;
    return {across * (0.5F + 0.5F * scale),
            (pz - z) - slope * path,
            uu + ahead * (2 * ua + ahead * aa) + byK * (2 * (uk + ahead * ak) + byK * kk),
            zz + path * (2 * zt + path * tt),
            path,
            cosine * cx - sine * cy,
            cosine * cy + sine * cx,
            ahead,
            byK,
            cosine,
            meanBend};
  }

  HS_INLINE Approach approach(const Point& hit) const { return approach(hit.x, hit.y, hit.z, hit.bend); }

  HS_INLINE Blur blurAt(const Point& hit, const Approach& there) const {
    return blurOf(hit, math::min(1.F, square((hit.x * there.cy - hit.y * there.cx) * roughPer(hit.r))), slope);
  }

  /// Goes to where it passes the point that `there` was made for.
  HS_INLINE void move(const Approach& there, float px, float py, float pz, float bendThere) {
    const float turnByK = there.bend * there.byAngle;
    const float newUa = ua + there.byAngle * aa + there.byK * ak;
    const float newUk = uk + there.byAngle * ak + there.byK * kk;
    const float newAk = there.cosine * ak + turnByK * kk;
    aa = there.cosine * (there.cosine * aa + turnByK * ak) + turnByK * newAk;
    ua = there.cosine * newUa + turnByK * newUk;
    uu = there.acrossVariance;
    uk = newUk;
    ak = newAk;
    zz = there.zVariance;
    zt += there.path * tt;
    cx = there.cx;
    cy = there.cy;
    x = px + there.across * cy;
    y = py - there.across * cx;
    z = pz - there.z;
    bend = bendThere;
  }

  /// Moves to a hit, and takes it in.
  HS_INLINE void update(const Point& hit, const Approach& there, Blur blur) {
    move(there, hit.x, hit.y, hit.z, hit.bend);
    const float weight = 1 / (uu + blur.across);
    const float pull = there.across * weight;
    x -= uu * pull * cy;
    y += uu * pull * cx;
    turn(ua * pull);
    k += uk * pull;
    aa -= ua * ua * weight;
    ak -= ua * uk * weight;
    kk -= uk * uk * weight;
    const float kept = blur.across * weight;
    uu *= kept;
    ua *= kept;
    uk *= kept;

    const float zWeight = 1 / (zz + blur.z);
    z += zz * there.z * zWeight;
    slope += zt * there.z * zWeight;
    tt -= zt * zt * zWeight;
    zz *= blur.z * zWeight;
    zt *= blur.z * zWeight;
  }

  /// For a layer where it stands, at the radius r.
  HS_INLINE void scatter(float scattering, float disc, float r, float softness) {
    const float variance = kinkVariance(scattering, disc, softness, slope, (x * cx + y * cy) * roughPer(r));
    aa += variance;
    tt += variance * (1 + slope * slope);
  }

  HS_INLINE void scatter(const Point& hit) { scatter(hit.scattering, hit.disc, hit.r, softness()); }

  /// By a small angle, to the left.
  HS_INLINE void turn(float angle) {
    const float newX = cx - angle * cy;
    const float newY = cy + angle * cx;
    const float norm = 1.5F - 0.5F * (newX * newX + newY * newY);
    cx = newX * norm;
    cy = newY * norm;
  }
};

/// A filter at the last of three hits, and how well they fit.
struct Start {
  Filter filter;
  float chi2;
  /// The density of the three, for tracks that are flat in place and direction, without the factor of chi2.
  float density;
};

/// It is solved in closed form: a filter that began with huge variances would lose its precision.
HS_INLINE Start startFrom(const Point& first, const Point& second, const Point& third) {
  const float x1 = second.x - first.x;
  const float y1 = second.y - first.y;
  const float x2 = third.x - second.x;
  const float y2 = third.y - second.y;
  const float chord1 = math::sqrt(x1 * x1 + y1 * y1);
  const float chord2 = math::sqrt(x2 * x2 + y2 * y2);
  const float circle = 2 * (x1 * y2 - y1 * x2) / (chord1 * chord2 * math::sqrt(square(x1 + x2) + square(y1 + y2)));
  const float path1 = chord1 * arcOverChord(0.5F * circle * chord1);
  const float arc2 = arcOverChord(0.5F * circle * chord2);
  const float path2 = chord2 * arc2;
  const float w1 = 1 / path1;
  const float w3 = 1 / path2;
  const float w2 = w1 + w3;
  const float ux = x2 * w3 * arc2;
  const float uy = y2 * w3 * arc2;
  const float slope = (third.z - second.z) * w3;
  const float sine2 = math::min(1.F, square((second.x * uy - second.y * ux) * roughPer(second.r)));
  const Blur blur1 = blurOf(first, sine2, slope);
  const Blur blur2 = blurOf(second, sine2, slope);
  const Blur blur3 = blurOf(third, sine2, slope);

  // What is measured is the kink between the two chords, across the field and along it.
  const float kink = circle * 0.5F * (path1 + path2);
  const float zKink = slope - (second.z - first.z) * w1;
  const float bend1 = (first.bend + 2 * second.bend) * (1.F / 3);
  const float bend2 = (third.bend + 2 * second.bend) * (1.F / 3);
  const float byK = 0.5F * (bend1 * path1 + bend2 * path2);
  const float ofHits = blur1.across * w1 * w1 + blur2.across * w2 * w2 + blur3.across * w3 * w3;
  const float ofK = byK * byK * kUnknownCurvature;
  const float firstGain = kUnknownCurvature / (ofK + ofHits);
  const float scattered = kinkVariance(
      second.scattering, second.disc, softnessOf(kink * byK * firstGain, ofHits * firstGain), slope, 1 - 0.55F * sine2);
  const float weight = 1 / (ofK + ofHits + scattered);
  const float zWeight =
      1 / (blur1.z * w1 * w1 + blur2.z * w2 * w2 + blur3.z * w3 * w3 + scattered * (1 + slope * slope));

  // The covariances of the state with those kinks.
  const float cu = -blur3.across * w3;
  const float ca = (cu - blur2.across * w2) * w3;
  const float ck = byK * kUnknownCurvature;
  const float cz = -blur3.z * w3;
  const float ct = (cz - blur2.z * w2) * w3;

  Filter f;
  f.k = ck * kink * weight;
  f.kk = kUnknownCurvature * (ofHits + scattered) * weight;
  const float turnByK = 0.5F * path2 * (2 * third.bend + second.bend) * (1.F / 3);
  const float chordAk = -ca * ck * weight;
  f.uu = blur3.across - cu * cu * weight;
  f.uk = -cu * ck * weight;
  f.ua = blur3.across * w3 - cu * ca * weight + turnByK * f.uk;
  f.ak = chordAk + turnByK * f.kk;
  f.aa = (blur3.across + blur2.across) * w3 * w3 - ca * ca * weight + turnByK * (chordAk + f.ak);
  const float angle = turnByK * f.k + ca * kink * weight;
  const float angle2 = angle * angle;
  const float sine = angle * (1 - angle2 * (1.F / 6 - angle2 * (1.F / 120)));
  const float cosine = 1 - angle2 * (0.5F - angle2 * (1.F / 24));
  f.cx = cosine * ux - sine * uy;
  f.cy = cosine * uy + sine * ux;
  f.x = third.x - cu * kink * weight * f.cy;
  f.y = third.y + cu * kink * weight * f.cx;
  f.bend = third.bend;
  f.z = third.z + cz * zKink * zWeight;
  f.slope = slope + ct * zKink * zWeight;
  f.zz = blur3.z - cz * cz * zWeight;
  f.zt = blur3.z * w3 - cz * ct * zWeight;
  f.tt = (blur3.z + blur2.z) * w3 * w3 - ct * ct * zWeight;
  return {f, kink * kink * weight + zKink * zKink * zWeight,
          square(w1 * w3) * roughRoot(weight * zWeight) * (1 / kTurn)};
}

/// Where a filter meets the middle of a layer.
struct Crossing {
  float x;
  float y;
  float z;
  float r;
  /// How far within the layer's extent, or less than 0 outside. It is NaN if the track turns away.
  float inside;
  /// How far the place along the layer changes from the middle to a face.
  float slide;
};

HS_INLINE Crossing crossingOf(const Filter& f, const Surface& surface) {
  const float curvature = f.bend * f.k;
  // The tangent of half the turn, over the curvature.
  float half;
  if (surface.disc != 0) {
    const float halfPath = 0.5F * (surface.position - f.z) / f.slope;
    const float h = square(curvature * halfPath);
    half = h < 0.5F ? halfPath * (1 + h * (1.F / 3 + h * 0.16F)) : NAN;
  } else {
    const float outward = 2 * (f.x * f.cx + f.y * f.cy);
    const float gap = square(surface.position) - (f.x * f.x + f.y * f.y);
    const float root =
        math::sqrt(outward * outward + gap * (4 + curvature * (4 * (f.cx * f.y - f.cy * f.x) - curvature * gap)));
    half = gap / (outward + (outward < 0 ? -root : root));
  }
  const float tangent = curvature * half;
  const float ahead = 2 * half / (1 + tangent * tangent);
  const float left = ahead * tangent;
  Crossing at;
  at.x = f.x + ahead * f.cx - left * f.cy;
  at.y = f.y + ahead * f.cy + left * f.cx;
  at.r = math::sqrt(at.x * at.x + at.y * at.y);
  at.z = surface.disc != 0 ? surface.position
                           : f.z + f.slope * 2 * half * (15 + 4 * tangent * tangent) / (15 + 9 * tangent * tangent);
  const float along = surface.disc != 0 ? at.r : at.z;
  at.inside = half > 0 ? math::min(along - surface.low, surface.high - along) : NAN;
  at.slide = surface.halfThickness * math::abs(surface.disc != 0 ? 1 / f.slope : f.slope);
  return at;
}

}  // namespace hitstream::pixel::general
