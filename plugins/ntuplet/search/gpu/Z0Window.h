#pragma once

#include "search/Cuts.h"

namespace hitstream::pixel {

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
