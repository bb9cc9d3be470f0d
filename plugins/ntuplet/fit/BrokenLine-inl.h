// The Broken Line fit: V. Blobel, Nucl. Instrum. Meth. A 566 (2006) 14, with the circle parameters of V. Karimäki,
// Nucl. Instrum. Meth. A 305 (1991) 187.

#if defined(HITSTREAM_FIT_BROKEN_LINE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HITSTREAM_FIT_BROKEN_LINE_INL_H
#undef HITSTREAM_FIT_BROKEN_LINE_INL_H
#else
#define HITSTREAM_FIT_BROKEN_LINE_INL_H
#endif

#include "fit/RoughHelix-inl.h"

HS_BEFORE_FIT_NAMESPACE();
namespace hitstream::pixel::HS_FIT_NAMESPACE {

/// The fitted offsets of the first two hits, and the change of curvature, with their covariance.
template <class Real>
struct Offsets {
  Real value[3];
  Real covariance[3][3];
  Real chi2;
};

/// Minimises the weighted squares of the hits' residuals and of the kinks between them. It solves for the N - 2 kinks
/// rather than the N offsets, which is the same problem with a smaller matrix: for a triplet, one number.
template <int N, bool Curved, class Real>
HS_INLINE Offsets<Real> fitKinks(const Real* abscissa, const Real* measured, const Real* variance,
                                 const Real* kinkVariance) {
  constexpr int kKinks = N - 2;
  Real inverseStep[N - 1];
  HS_UNROLL
  for (int i = 0; i < N - 1; ++i) inverseStep[i] = 1.0 / (abscissa[i + 1] - abscissa[i]);

  // Kink k is the sum over j of stencil[k][j] times the offset of hit k + j.
  Real stencil[kKinks][3], kinks[kKinks], bend[kKinks], pulls[2][kKinks];
  SymmetricSolver<kKinks, Real> solver;
  HS_UNROLL
  for (int k = 0; k < kKinks; ++k) {
    stencil[k][0] = inverseStep[k];
    stencil[k][1] = -(inverseStep[k] + inverseStep[k + 1]);
    stencil[k][2] = inverseStep[k + 1];
    kinks[k] = dot<3>(stencil[k], measured + k);
    bend[k] = 0.5 * (abscissa[k + 2] - abscissa[k]);
    HS_UNROLL
    for (int l = 0; l <= k; ++l) {
      Real sum = l == k ? kinkVariance[k] : Real(0.0);
      HS_UNROLL
      for (int hit = k; hit <= l + 2; ++hit) sum = sum + stencil[k][hit - k] * stencil[l][hit - l] * variance[hit];
      solver.matrix[k][l] = sum;
    }
    HS_UNROLL
    for (int hit = 0; hit < 2; ++hit) pulls[hit][k] = k <= hit ? stencil[k][hit - k] * variance[hit] : Real(0.0);
  }
  solver.factor();

  Offsets<Real> result;
  Real perBend[kKinks];
  Real leverage[2] = {Real(0.0), Real(0.0)};
  result.value[2] = result.covariance[2][2] = Real(0.0);
  if constexpr (Curved) {
    solver.solve(bend, perBend);
    result.covariance[2][2] = 1.0 / dot<kKinks>(bend, perBend);
    result.value[2] = -dot<kKinks>(perBend, kinks) * result.covariance[2][2];
    HS_UNROLL
    for (int k = 0; k < kKinks; ++k) kinks[k] = kinks[k] + result.value[2] * bend[k];
    leverage[0] = dot<kKinks>(pulls[0], perBend);
    leverage[1] = dot<kKinks>(pulls[1], perBend);
  }
  Real multipliers[kKinks];
  solver.solve(kinks, multipliers);
  result.chi2 = dot<kKinks>(kinks, multipliers);
  HS_UNROLL
  for (int i = 0; i < 2; ++i) {
    Real perPull[kKinks];
    solver.solve(pulls[i], perPull);
    result.value[i] = measured[i] - dot<kKinks>(pulls[i], multipliers);
    result.covariance[i][2] = result.covariance[2][i] = -leverage[i] * result.covariance[2][2];
    HS_UNROLL
    for (int j = 0; j <= i; ++j) {
      const Real shared = leverage[i] * leverage[j] * result.covariance[2][2] - dot<kKinks>(pulls[j], perPull);
      result.covariance[i][j] = result.covariance[j][i] = i == j ? variance[i] + shared : shared;
    }
  }
  return result;
}

/// A circle by its direction and signed distance where it is nearest to the origin, and its curvature.
template <class Real>
struct Circle {
  Real cosPhi, sinPhi, distance, curvature;
  Real covariance[3][3];

  /// (x, y) is the old origin in the new frame.
  HS_INLINE void shift(Real x, Real y) {
    const Real along = x * cosPhi + y * sinPhi;
    const Real across = x * sinPhi - y * cosPhi + distance;
    const Real zeta = along * along + across * across;
    const Real a = 2.0 * across + curvature * zeta;
    const Real u = sqrt(1.0 + curvature * a);
    const Real g = 1.0 + curvature * distance;
    const Real v = 1.0 + curvature * across;
    const Real both = 1.0 / (u * (1.0 + u));
    const Real inverseU = both * (1.0 + u);
    const Real inverseSum = both * u;
    const Real xi = inverseU * inverseU;
    const Real omega = 0.5 * a * both * inverseSum;
    const Real mu = both + curvature * omega;
    const Real jacobian[3][3] = {{xi * g * v, -xi * curvature * curvature * along, xi * along},
                                 {2.0 * mu * g * along, 2.0 * mu * v, mu * zeta - omega * a},
                                 {Real(0.0), Real(0.0), Real(1.0)}};
    transform(covariance, jacobian);
    sinPhi = (curvature * x + g * sinPhi) * inverseU;
    cosPhi = (g * cosPhi - curvature * y) * inverseU;
    distance = a * inverseSum;
  }
};

/// The fit across the helix, in the plane of path and z. `scattering` is the variance of the angle on each segment.
template <int N, class Real>
HS_INLINE void fitLine(const FitHit<Real>* hits, const RoughHelix<N, Real>& rough, Real cosDip, const Real* along,
                       const Real* scattering, Helix<Real>& helix) {
  const Real sinDip = rough.slope * cosDip;
  Real across[N], variance[N], kinkVariance[N - 2];
  HS_UNROLL
  for (int i = 0; i < N; ++i) {
    across[i] = hits[i].z * cosDip - rough.path[i] * sinDip;
    // As in CMS, the transverse term does not change sign with the charge.
    variance[i] = varianceAlong(hits[i], -rough.unitY[i] * sinDip, rough.unitX[i] * sinDip, cosDip);
    if (i < N - 2) kinkVariance[i] = scattering[i] + scattering[i + 1];
  }
  const Offsets<Real> fit = fitKinks<N, false>(along, across, variance, kinkVariance);

  const Real inverseStep = 1.0 / (along[1] - along[0]);
  const Real slope = (fit.value[1] - fit.value[0]) * inverseStep;
  const Real intercept = fit.value[0] - slope * along[0];
  const Real f = 1.0 / (cosDip - slope * sinDip);
  helix.cotTheta = f * (sinDip + slope * cosDip);
  helix.zip = f * intercept;
  helix.chi2 = fit.chi2;

  const auto& c = fit.covariance;
  // As in CMS, the scattering before the first hit is taken to be that between the first two.
  const Real slopeVariance = (c[0][0] - 2.0 * c[0][1] + c[1][1]) * inverseStep * inverseStep + scattering[0];
  const Real slopeOffset = (c[0][1] - c[0][0]) * inverseStep;
  const Real cotPerSlope = f * f;
  const Real zipPerSlope = intercept * cotPerSlope * sinDip - f * along[0];
  const Real zipWithSlope = zipPerSlope * slopeVariance + f * slopeOffset;
  helix.cotThetaVariance = cotPerSlope * cotPerSlope * slopeVariance;
  helix.cotThetaZip = cotPerSlope * zipWithSlope;
  helix.zipVariance = zipPerSlope * zipWithSlope + f * (zipPerSlope * slopeOffset + f * c[0][0]);
}

/// The fit in the transverse plane. It adds to helix.chi2.
template <int N, class Real>
HS_INLINE void fitCircle(const FitHit<Real>* hits, const RoughHelix<N, Real>& rough, const Real* scattering,
                         Helix<Real>& helix) {
  const Real projection = 1.0 + rough.slope * rough.slope;
  const Real* nx = rough.unitX;
  const Real* ny = rough.unitY;
  Real radial[N], variance[N], kinkVariance[N - 2];
  HS_UNROLL
  for (int i = 0; i < N; ++i) {
    radial[i] = rough.distance[i] - rough.radius;
    variance[i] = varianceAlong(hits[i], nx[i], ny[i], Real(0.0));
    if (i < N - 2) kinkVariance[i] = projection * (scattering[i] + scattering[i + 1]);
  }
  const Offsets<Real> fit = fitKinks<N, true>(rough.path, radial, variance, kinkVariance);
  helix.chi2 = helix.chi2 + fit.chi2;

  // The circle is first described from the middle of the chord between the first two fitted points.
  const Real firstX = hits[0].x + (fit.value[0] - radial[0]) * nx[0];
  const Real firstY = hits[0].y + (fit.value[0] - radial[0]) * ny[0];
  const Real chordX = hits[1].x + (fit.value[1] - radial[1]) * nx[1] - firstX;
  const Real chordY = hits[1].y + (fit.value[1] - radial[1]) * ny[1] - firstY;
  const Real chord2 = chordX * chordX + chordY * chordY;
  const Real inverseChord = 1.0 / sqrt(chord2);
  const Real q = rough.charge;
  const Real radius = rough.radius;
  Circle<Real> circle;
  circle.cosPhi = chordX * inverseChord;
  circle.sinPhi = chordY * inverseChord;
  circle.distance = -q * (radius - sqrt(radius * radius - 0.25 * chord2));
  circle.curvature = q * (1.0 / radius + fit.value[2]);
  const Real left0 = circle.cosPhi * ny[0] - circle.sinPhi * nx[0];
  const Real left1 = circle.cosPhi * ny[1] - circle.sinPhi * nx[1];
  const Real jacobian[3][3] = {{-left0 * inverseChord, left1 * inverseChord, Real(0.0)},
                               {-0.5 * left0, -0.5 * left1, -0.125 * q * chord2},
                               {Real(0.0), Real(0.0), q}};
  HS_UNROLL
  for (int i = 0; i < 3; ++i) {
    HS_UNROLL
    for (int j = 0; j < 3; ++j) circle.covariance[i][j] = fit.covariance[i][j];
  }
  transform(circle.covariance, jacobian);
  circle.shift(0.5 * chordX, 0.5 * chordY);
  circle.covariance[0][0] = circle.covariance[0][0] + projection * scattering[0];
  circle.shift(firstX, firstY);

  helix.phi = atan2(circle.sinPhi, circle.cosPhi);
  helix.tip = circle.distance;
  helix.curvature = circle.curvature;
  setCircleCovariance(helix, circle.covariance);
}

/// `field` is in GeV per cm of radius.
template <int N, class Real>
HS_INLINE Helix<Real> brokenLineFit(const FitHit<Real>* hits, double field) {
  // The scattering constant of 13.6 MeV, squared, with the factor that CMS tuned.
  constexpr double kScattering = 0.7 * 0.0136 * 0.0136;
  const RoughHelix<N, Real> rough = roughHelix<N>(hits);
  const Real cosDip = 1.0 / sqrt(1.0 + rough.slope * rough.slope);
  const Real pt = select(field * rough.radius > kMaxScatteringPt, Real(kMaxScatteringPt), field * rough.radius);
  const Real perPower = kScattering * cosDip * cosDip / (pt * pt);
  Real along[N], scattering[N - 1];
  HS_UNROLL
  for (int i = 0; i < N; ++i) {
    along[i] = (rough.path[i] + hits[i].z * rough.slope) * cosDip;
    if (i > 0) scattering[i - 1] = perPower * scatteringPower(along[i] - along[i - 1]);
  }

  Helix<Real> helix;
  fitLine<N>(hits, rough, cosDip, along, scattering, helix);
  fitCircle<N>(hits, rough, scattering, helix);
  helix.chi2 = helix.chi2 * (1.0 / (2 * N - 5));
  helix.eta = asinh(helix.cotTheta);
  return helix;
}

}  // namespace hitstream::pixel::HS_FIT_NAMESPACE
HS_AFTER_FIT_NAMESPACE();

#endif
