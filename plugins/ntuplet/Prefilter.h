#pragma once

// Cheap bounds that let the search discard most combinations. Each errs on the wide side, rounding included, so they
// never change a result, and the backends are free to evaluate them differently.

#include "Cuts.h"

namespace hitstream::pixel {

/// The cuts of DoubletCuts::mayPair() around one middle hit, made linear in the other hit (r, z, phi). With
/// reach = r * reachPerR + reachOffset, which is maxZ0 times their difference in r, that hit may form a doublet if
///
///   abs(z * middleR - r * middleZ) <= reach <= maxReach  and  abs(phi - middle's phi) <= reach * phiPerReach
///
/// and the lengths do not differ by too much.
struct DoubletBounds {
  HS_INLINE DoubletBounds(const DoubletCuts& cuts, const LayerPair& pair, const SearchHit& middle, bool incoming) {
    constexpr float kRounding = 1e-6F;
    constexpr float kMargin = 1.001F;
    if (!cuts.z0Cut) return;
    const float outermost = middle.r + (incoming ? 0.F : pair.maxDeltaR);
    const float slack = kRounding * (1.F + outermost) * (math::abs(middle.z) + cuts.maxZ0);
    middleR = middle.r;
    middleZ = middle.z;
    reachPerR = incoming ? -cuts.maxZ0 : cuts.maxZ0;
    reachOffset = slack - reachPerR * middle.r;
    maxReach = cuts.maxZ0 * pair.maxDeltaR * kMargin + 2 * slack;
    // Where r_inner r_outer is a small part of the squared diameter, the pT cut bounds the angle by a constant.
    if (middle.r * outermost < DoubletCuts::kSmallRadii * cuts.minDiameter2) phiPerReach = cuts.phiPerReach;
  }

  float middleR = 0;
  float middleZ = 0;
  float reachPerR = 0;
  float reachOffset = 1;
  float maxReach = INFINITY;
  float phiPerReach = INFINITY;
};

/// Two doublets through one middle hit can be straight only if they meet the beam at nearly the same z. This bounds the
/// difference, so that the search need not try every combination. It errs on the wide side, rounding included.
///
/// With slopes t = dz/dr and s = sqrt(1 + t^2), straight() says |t1 - t2| <= g s13, where
/// g = (theta / minMomentum) (dr1 + dr2)^2 / (dr1 dr2). Since s13 <= s2 + |t1 - t2|, |t1 - t2| <= g s2 / (1 - g).
struct Z0Window {
  static constexpr float kMargin = 1.01F;
  static constexpr float kRounding = 1e-6F;
  /// Up to here, 1 / (1 - g) <= 1 + 2g. Beyond it the window is unbounded.
  static constexpr float kLargestG = 0.5F;

  Z0Window() = default;
  /// The incoming doublets' differences in r lie between `least` and `most`.
  HS_INLINE Z0Window(const SearchHit& middle, float least, float most, float thetaPerMomentum)
      : shortest(math::max(0.F, least)),
        longest(most),
        inverseShortest(1.F / shortest),
        inverseLongest(1.F / most),
        scale(kMargin * thetaPerMomentum + kRounding * (1.F + math::abs(middle.z) * inverseShortest)),
        r(middle.r) {}

  /// For an outgoing doublet. `inverse` is 1 / deltaR, and `secant` is s2; both may be approximate.
  HS_INLINE float halfWidth(float deltaR, float inverse, float secant) const {
    const float ratio =
        math::max(shortest * inverse + deltaR * inverseShortest, longest * inverse + deltaR * inverseLongest);
    const float g = scale * (2.F + ratio);
    return g > 0 && g < kLargestG ? r * secant * g * (1.F + g + g) : INFINITY;
  }

  float shortest;
  float longest;
  float inverseShortest;
  float inverseLongest;
  float scale;
  float r;
};

}  // namespace hitstream::pixel
