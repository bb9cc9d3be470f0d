// The helix through the first, middle and last hit, which both fits start from, and what else they share.

#if defined(HITSTREAM_FIT_ROUGH_HELIX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HITSTREAM_FIT_ROUGH_HELIX_INL_H
#undef HITSTREAM_FIT_ROUGH_HELIX_INL_H
#else
#define HITSTREAM_FIT_ROUGH_HELIX_INL_H
#endif

#include "fit/Real-inl.h"

HS_BEFORE_FIT_NAMESPACE();
namespace hitstream::pixel::HS_FIT_NAMESPACE {

template <int N, class Real>
struct RoughHelix {
  Real centreX, centreY, radius;
  Real charge;  ///< +1 or -1
  Real slope;   ///< dz/ds
  /// From the centre to each hit: the unit vector, and the length.
  Real unitX[N], unitY[N], distance[N];
  /// In the transverse plane, from the closest approach to the beam.
  Real path[N];
};

template <int N, class Real>
HS_INLINE RoughHelix<N, Real> roughHelix(const FitHit<Real>* hits) {
  RoughHelix<N, Real> helix;
  const Real bx = hits[N / 2].x - hits[0].x;
  const Real by = hits[N / 2].y - hits[0].y;
  const Real cx = hits[N - 1].x - hits[0].x;
  const Real cy = hits[N - 1].y - hits[0].y;
  const Real b2 = bx * bx + by * by;
  const Real c2 = cx * cx + cy * cy;
  const Real scale = 0.5 / (bx * cy - by * cx);
  const Real offsetX = (cy * b2 - by * c2) * scale;
  const Real offsetY = (bx * c2 - cx * b2) * scale;
  helix.centreX = hits[0].x + offsetX;
  helix.centreY = hits[0].y + offsetY;
  helix.radius = sqrt(offsetX * offsetX + offsetY * offsetY);
  const Real turn = (hits[1].x - hits[0].x) * (hits[N - 1].y - hits[N - 2].y) -
                    (hits[1].y - hits[0].y) * (hits[N - 1].x - hits[N - 2].x);
  helix.charge = select(turn > 0.0, Real(-1.0), Real(1.0));

  const Real inverseRadius = 1.0 / helix.radius;
  Real angles[N];
  HS_UNROLL
  for (int i = 0; i < N; ++i) {
    const Real x = hits[i].x - helix.centreX;
    const Real y = hits[i].y - helix.centreY;
    const bool onCircle = i == 0 || i == N / 2 || i == N - 1;
    helix.distance[i] = onCircle ? helix.radius : sqrt(x * x + y * y);
    const Real inverse = onCircle ? inverseRadius : 1.0 / helix.distance[i];
    helix.unitX[i] = x * inverse;
    helix.unitY[i] = y * inverse;
    angles[i] = atan2(y * helix.centreX - x * helix.centreY, -(x * helix.centreX + y * helix.centreY));
    helix.path[i] = helix.charge * helix.radius * angles[i];
  }
  Real swept = angles[0] - angles[N - 1];
  swept = select(swept > math::kPi, swept - 2 * math::kPi, select(swept < -math::kPi, swept + 2 * math::kPi, swept));
  helix.slope = -helix.charge * (hits[N - 1].z - hits[0].z) / (helix.radius * swept);
  return helix;
}

/// The variance of a hit along the direction (x, y, z), times the squared length of that vector.
template <class Real>
HS_INLINE Real varianceAlong(const FitHit<Real>& hit, Real x, Real y, Real z) {
  const Real onX = x * hit.axisXx + y * hit.axisXy + z * hit.axisXz;
  const Real onY = x * hit.axisYx + y * hit.axisYy + z * hit.axisYz;
  return hit.varianceX * onX * onX + hit.varianceY * onY * onY;
}

/// X (1 + 0.038 ln X)^2 for the X radiation lengths on a path: Highland's formula, without its constant.
template <class Real>
HS_INLINE Real scatteringPower(Real length) {
  const Real x = abs(length) * kMaterialDensity;
  const Real correction = 1.0 + 0.038 * log(x);
  return x * correction * correction;
}

/// Solves with a symmetric positive definite matrix, through its L D L^T factors.
template <int M, class Real>
struct SymmetricSolver {
  /// Fill the lower triangle, then call factor().
  Real matrix[M][M];
  Real inverseDiagonal[M];

  HS_INLINE void factor() {
    HS_UNROLL
    for (int j = 0; j < M; ++j) {
      inverseDiagonal[j] = 1.0 / matrix[j][j];
      HS_UNROLL
      for (int i = M - 1; i > j; --i) {
        const Real multiplier = matrix[i][j] * inverseDiagonal[j];
        HS_UNROLL
        for (int k = j + 1; k <= i; ++k) matrix[i][k] = matrix[i][k] - multiplier * matrix[k][j];
        matrix[i][j] = multiplier;
      }
    }
  }

  HS_INLINE void solve(const Real* right, Real* solution) const {
    HS_UNROLL
    for (int i = 0; i < M; ++i) {
      solution[i] = right[i];
      HS_UNROLL
      for (int k = 0; k < i; ++k) solution[i] = solution[i] - matrix[i][k] * solution[k];
    }
    HS_UNROLL
    for (int i = M - 1; i >= 0; --i) {
      solution[i] = solution[i] * inverseDiagonal[i];
      HS_UNROLL
      for (int k = i + 1; k < M; ++k) solution[i] = solution[i] - matrix[k][i] * solution[k];
    }
  }
};

template <int M, class Real>
HS_INLINE Real dot(const Real* a, const Real* b) {
  Real sum = a[0] * b[0];
  HS_UNROLL
  for (int i = 1; i < M; ++i) sum = sum + a[i] * b[i];
  return sum;
}

/// Replaces the symmetric `covariance` by J covariance J^T.
template <class Real>
HS_INLINE void transform(Real (&covariance)[3][3], const Real (&jacobian)[3][3]) {
  Real half[3][3];
  HS_UNROLL
  for (int i = 0; i < 3; ++i) {
    HS_UNROLL
    for (int j = 0; j < 3; ++j) half[i][j] = dot<3>(jacobian[i], covariance[j]);
  }
  HS_UNROLL
  for (int i = 0; i < 3; ++i) {
    HS_UNROLL
    for (int j = 0; j <= i; ++j) covariance[i][j] = covariance[j][i] = dot<3>(half[i], jacobian[j]);
  }
}

/// `covariance` is that of (phi, tip, curvature).
template <class Real>
HS_INLINE void setCircleCovariance(Helix<Real>& helix, const Real (&covariance)[3][3]) {
  helix.phiVariance = covariance[0][0];
  helix.phiTip = covariance[0][1];
  helix.phiCurvature = covariance[0][2];
  helix.tipVariance = covariance[1][1];
  helix.tipCurvature = covariance[1][2];
  helix.curvatureVariance = covariance[2][2];
}

}  // namespace hitstream::pixel::HS_FIT_NAMESPACE
HS_AFTER_FIT_NAMESPACE();

#endif
