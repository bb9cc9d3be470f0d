#pragma once

// What the fits take and give. Real is double, or a SIMD type that holds one track in each lane.

#include "hitstream/kernel/Math.h"

namespace hitstream::pixel {

/// In cm. Its covariance is varianceX * axisX axisX^T + varianceY * axisY axisY^T.
template <class Real>
struct FitHit {
  Real x, y, z;
  Real varianceX, varianceY;
  Real axisXx, axisXy, axisXz;
  Real axisYx, axisYy, axisYz;
};

/// As TrackFit, but with the curvature (1/cm, positive for a positive charge) in place of charge / pT.
template <class Real>
struct Helix {
  Real phi, tip, curvature, cotTheta, zip, eta;
  Real chi2;
  Real phiVariance, phiTip, phiCurvature, tipVariance, tipCurvature, curvatureVariance;
  Real cotThetaVariance, cotThetaZip, zipVariance;
};

/// The detector as uniform material, in radiation lengths per cm.
inline constexpr double kMaterialDensity = 0.06 / 16;
/// Scattering is not taken to fall any further above this pT, in GeV.
inline constexpr double kMaxScatteringPt = 20;

}  // namespace hitstream::pixel
