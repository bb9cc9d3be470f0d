#pragma once

#include "fit/Helix.h"
#include "hitstream/tracker/Tracks.h"

namespace hitstream::pixel {

/// The limits for tracks of one length. Units: cm, GeV.
struct TrackRegion {
  float maxTip;
  float minPt;
  float maxZip;
};

struct QualityCuts {
  /// Three times chi2 per degree of freedom must be below chi2Scale times a cubic in min(pT, chi2MaxPt).
  float chi2Constant, chi2Linear, chi2Quadratic, chi2Cubic;
  float chi2Scale;
  float chi2MaxPt;
  TrackRegion triplets;
  TrackRegion longer;

  HS_INLINE bool isLoose(const TrackFit& fit, unsigned hits) const {
    const float p = math::min(fit.pt(), chi2MaxPt);
    const float limit = chi2Scale * (chi2Constant + p * (chi2Linear + p * (chi2Quadratic + p * chi2Cubic)));
    const TrackRegion& region = hits == 3 ? triplets : longer;
    return (3.F * fit.chi2 < limit) & (math::abs(fit.tip) < region.maxTip) & (fit.pt() > region.minPt) &
           (math::abs(fit.zip) < region.maxZip);
  }
};

/// `field` is in GeV per cm of radius.
HS_INLINE TrackFit toTrackFit(const Helix<double>& h, double field, double inverseField) {
  const auto f = [](double value) { return static_cast<float>(value); };
  return {f(h.phi),
          f(h.tip),
          f(field / h.curvature),
          f(h.cotTheta),
          f(h.zip),
          f(h.eta),
          f(h.chi2),
          f(h.phiVariance),
          f(h.phiTip),
          f(h.phiCurvature * inverseField),
          f(h.tipVariance),
          f(h.tipCurvature * inverseField),
          f(h.curvatureVariance * inverseField * inverseField),
          f(h.cotThetaVariance),
          f(h.cotThetaZip),
          f(h.zipVariance)};
}

HS_INLINE bool isFinite(const TrackFit& fit) {
  // Zero times anything that is not finite is NaN.
  const auto zero = [](float a, float b, float c, float d) { return (a * 0.F + b * 0.F) + (c * 0.F + d * 0.F); };
  return (zero(fit.phi, fit.tip, fit.signedPt, fit.cotTheta) + zero(fit.zip, fit.eta, fit.chi2, fit.phiVariance)) +
             (zero(fit.phiTip, fit.phiInvPt, fit.tipVariance, fit.tipInvPt) +
              zero(fit.invPtVariance, fit.cotThetaVariance, fit.cotThetaZip, fit.zipVariance)) ==
         0;
}

}  // namespace hitstream::pixel
