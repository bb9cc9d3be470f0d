#pragma once

// The cuts on doublets and on their connections. The order of the operations is part of their definition.

#include <cstdint>

#include "hitstream/kernel/Math.h"
#include "hitstream/tracker/Hits.h"
#include "topology/LayerPairs.h"

namespace hitstream::pixel {

/// What the doublet cuts see of a hit. The azimuth and the length are whole numbers.
struct alignas(16) SearchHit {
  float r;
  float z;
  float phi;
  /// Of the cluster along z, in eighths of a pitch; NaN if it is not to be cut on.
  float length;
};

struct DoubletCuts {
  bool lengthCuts;
  /// If false, the lengths on every other ladder of barrel layer 1 are not trusted.
  bool idealConditions;
  /// The z0 cut, with the limits on the difference in r.
  bool z0Cut;
  float maxZ0;  ///< cm
  /// The squared diameter of the tightest circle, in cm^2; 0 turns the pT cut off.
  float minDiameter2;
  /// For the bounds of the searches. derive() sets it.
  float phiPerReach = INFINITY;
  static constexpr float kSmallRadii = 0.06F;

  void derive() {
    constexpr float kMargin = 1.001F;
    phiPerReach = kMargin / (kRadiansPerUnit * maxZ0 * math::sqrt((1 - kSmallRadii) * minDiameter2));
  }

  HS_INLINE SearchHit searchHit(const HitPosition& position, const HitShape& shape) const {
    constexpr unsigned kModulesPerLadder = 8;
    const bool distrusted =
        !idealConditions && shape.module < kLayer1Modules && shape.module / kModulesPerLadder % 2 != 0;
    const bool usable = lengthCuts && shape.sizeY > 0 && !distrusted;
    return {position.r, position.z, static_cast<float>(shape.phi), usable ? static_cast<float>(shape.sizeY) : NAN};
  }

  static constexpr float kRadiansPerUnit = static_cast<float>(2 * math::kPi / kAzimuthTurn);

  /// Where the line through two hits meets the beam, times their difference in r.
  static HS_INLINE float scaledZ0(const SearchHit& inner, const SearchHit& outer) {
    return inner.z * outer.r - inner.r * outer.z;
  }

  /// The cuts that reject most pairs of hits.
  HS_INLINE bool mayPair(const SearchHit& inner, const SearchHit& outer, const LayerPair& pair) const {
    const float apart = math::abs(outer.phi - inner.phi);
    const float deltaPhi = math::min(apart, kAzimuthTurn - apart);
    const float deltaR = outer.r - inner.r;
    const float angle = deltaPhi * kRadiansPerUnit;
    const bool points =
        (deltaR >= 0) & (deltaR <= pair.maxDeltaR) & (math::abs(scaledZ0(inner, outer)) <= maxZ0 * deltaR);
    return (deltaPhi <= pair.maxDeltaPhi) & (points | !z0Cut) &
           ((angle * angle) * (minDiameter2 - inner.r * outer.r) <= deltaR * deltaR) &
           !(math::abs(outer.length - inner.length) > pair.maxLengthDifference);
  }

  /// The cuts on the inner hit alone. Range is a LayerPair or a HitList.
  template <class Range>
  static HS_INLINE bool mayStart(const SearchHit& inner, const Range& range) {
    return (inner.z >= range.minZ) & (inner.z <= range.maxZ) & !(inner.length < range.minLength);
  }

  /// All the cuts.
  HS_INLINE bool isDoublet(const SearchHit& inner, const SearchHit& outer, const LayerPair& pair) const {
    // The length that a unit of slope gives: 8 times the sensor's thickness over its pitch.
    constexpr float kLengthPerSlope = 15.2F;
    constexpr float kMaxLengthError = 20;
    if (!(mayStart(inner, pair) & mayPair(inner, outer, pair))) return false;
    if (!pair.barrelToDisk()) return true;
    const int expected = math::truncate(math::abs((inner.z - outer.z) / (inner.r - outer.r)) * kLengthPerSlope + 0.5F);
    return !(math::abs(inner.length - static_cast<float>(expected)) > kMaxLengthError);
  }
};

struct ConnectionCuts {
  float minMomentum;  ///< GeV
  float barrelTheta;
  float forwardTheta;
  float maxCurvature;       ///< 1/cm, signed
  float layer1MaxDistance;  ///< of the circle from the beam, cm
  float otherMaxDistance;

  HS_INLINE float theta(unsigned middleModule) const {
    return middleModule < kBarrelModules ? barrelTheta : forwardTheta;
  }

  HS_INLINE bool straight(const HitPosition& p1, const HitPosition& p2, const HitPosition& p3, float maxTheta) const {
    const float span = math::abs(p1.r - p3.r);
    const float chord2 = span * span + (p1.z - p3.z) * (p1.z - p3.z);
    const float area = math::abs(p1.z * (p2.r - p3.r) + p2.z * (p3.r - p1.r) + p3.z * (p1.r - p2.r));
    return area * (minMomentum * math::sqrt(chord2)) <= (maxTheta * chord2) * span;
  }

  HS_INLINE bool fromBeam(const HitPosition& p1, const HitPosition& p2, const HitPosition& p3,
                          unsigned innerModule) const {
    const float ax = p1.x - p2.x;
    const float ay = p1.y - p2.y;
    const float bx = p3.x - p2.x;
    const float by = p3.y - p2.y;
    const float a2 = ax * ax + ay * ay;
    const float b2 = bx * bx + by * by;
    const float m = a2 * by - b2 * ay;
    const float n = a2 * bx - b2 * ax;
    const float norm = 1.F / math::sqrt(m * m + n * n);
    const float curvature = (2.F * (ax * by - ay * bx)) * norm;
    const float x = curvature * p2.x + m * norm;
    const float y = curvature * p2.y - n * norm;
    const float maxDistance = innerModule < kLayer1Modules ? layer1MaxDistance : otherMaxDistance;
    return (curvature <= maxCurvature) &
           (math::abs(math::sqrt(x * x + y * y) - 1.F) < maxDistance * math::abs(curvature));
  }
};

}  // namespace hitstream::pixel
