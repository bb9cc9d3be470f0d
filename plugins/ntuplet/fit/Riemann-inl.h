// The Riemann fit: A. Strandlie, J. Wroldsen, R. Frühwirth and B. Lillekjendlie, Comput. Phys. Commun. 131 (2000) 95,
// on a paraboloid. The covariance of the circle is that of the linearised least-squares problem.

#if defined(HITSTREAM_FIT_RIEMANN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HITSTREAM_FIT_RIEMANN_INL_H
#undef HITSTREAM_FIT_RIEMANN_INL_H
#else
#define HITSTREAM_FIT_RIEMANN_INL_H
#endif

#include "fit/RoughHelix-inl.h"

HS_BEFORE_FIT_NAMESPACE();
namespace hitstream::pixel::HS_FIT_NAMESPACE {

/// Fills the solver with the hits' own variances plus the scattering. The kink at hit i grows with the material between
/// paths i - 1 and i, and moves a later hit k by levers[k] - levers[i] times its angle.
template <int N, class Real>
HS_INLINE void fillCovariance(SymmetricSolver<N, Real>& solver, const Real* variance, const Real* paths,
                              const Real* levers, Real perPower) {
  Real kinks[N - 1];
  for (int i = 0; i < N - 1; ++i) kinks[i] = perPower * scatteringPower(i == 0 ? paths[0] : paths[i] - paths[i - 1]);
  for (int k = 0; k < N; ++k) {
    for (int l = 0; l <= k; ++l) {
      Real sum = l == k ? variance[k] : Real(0.0);
      for (int i = 0; i < l; ++i) sum = sum + (levers[k] - levers[i]) * (levers[l] - levers[i]) * kinks[i];
      solver.matrix[k][l] = sum;
    }
  }
  solver.factor();
}

/// Sets `result` to the matrix of a_i^T C^-1 a_j, for the three vectors a.
template <int N, class Real>
HS_INLINE void weightedProducts(const SymmetricSolver<N, Real>& solver, const Real (&vectors)[3][N],
                                Real (&result)[3][3]) {
  for (int i = 0; i < 3; ++i) {
    Real solved[N];
    solver.solve(vectors[i], solved);
    for (int j = 0; j <= i; ++j) result[i][j] = result[j][i] = dot<N>(solved, vectors[j]);
  }
}

/// The inverse of a symmetric matrix, times its determinant.
template <class Real>
HS_INLINE void adjugate(const Real (&m)[3][3], Real (&result)[3][3]) {
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      result[i][j] = m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3] -
                     m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
    }
  }
}

/// Finds the unit eigenvector with the smallest eigenvalue, which it returns, by inverse iteration. The adjugate stands
/// in for the inverse, since three points make the matrix singular.
template <class Real>
HS_INLINE Real smallestEigenvector(const Real (&matrix)[3][3], Real (&vector)[3]) {
  constexpr int kSquarings = 5;
  Real power[3][3];
  adjugate(matrix, power);
  for (int round = 0; round < kSquarings; ++round) {
    const Real scale = 1.0 / (power[0][0] + power[1][1] + power[2][2]);
    Real scaled[3][3];
    for (int i = 0; i < 9; ++i) scaled[i / 3][i % 3] = power[i / 3][i % 3] * scale;
    for (int i = 0; i < 9; ++i) power[i / 3][i % 3] = dot<3>(scaled[i / 3], scaled[i % 3]);
  }
  const auto first = power[0][0] > power[1][1];
  const auto last = power[2][2] > select(first, power[0][0], power[1][1]);
  for (int i = 0; i < 3; ++i) vector[i] = select(last, power[2][i], select(first, power[0][i], power[1][i]));
  const Real norm = select(vector[2] < 0.0, Real(-1.0), Real(1.0)) / sqrt(dot<3>(vector, vector));
  Real image[3];
  for (Real& component : vector) component = component * norm;
  for (int i = 0; i < 3; ++i) image[i] = dot<3>(matrix[i], vector);
  return dot<3>(image, vector);
}

/// Fits a plane to the hits lifted to a paraboloid. Replaces the circle and charge of `circle`, and returns chi2.
template <int N, class Real>
HS_INLINE Real fitPlane(const FitHit<Real>* hits, const SymmetricSolver<N, Real>& solver, RoughHelix<N, Real>& circle) {
  Real ones[N], weights[N], lifted[3][N];
  Real meanX(0.0), meanY(0.0), spread(0.0);
  for (int i = 0; i < N; ++i) {
    ones[i] = Real(1.0);
    meanX = meanX + hits[i].x * (1.0 / N);
    meanY = meanY + hits[i].y * (1.0 / N);
  }
  for (int i = 0; i < N; ++i) {
    spread = spread + (hits[i].x - meanX) * (hits[i].x - meanX) + (hits[i].y - meanY) * (hits[i].y - meanY);
  }
  const Real scale = sqrt(double{N} / spread);
  for (int i = 0; i < N; ++i) {
    lifted[0][i] = (hits[i].x - meanX) * scale;
    lifted[1][i] = (hits[i].y - meanY) * scale;
    lifted[2][i] = lifted[0][i] * lifted[0][i] + lifted[1][i] * lifted[1][i];
  }
  solver.solve(ones, weights);
  Real centroid[3], moments[3][3], normal[3];
  for (int axis = 0; axis < 3; ++axis) {
    centroid[axis] = dot<N>(weights, lifted[axis]) / dot<N>(weights, ones);
    for (int i = 0; i < N; ++i) lifted[axis][i] = lifted[axis][i] - centroid[axis];
  }
  weightedProducts(solver, lifted, moments);
  const Real smallest = smallestEigenvector(moments, normal);

  const Real root = sqrt(1.0 - normal[2] * normal[2] + 4.0 * dot<3>(normal, centroid) * normal[2]);
  const Real unscale = 1.0 / (2.0 * normal[2] * scale);
  circle.centreX = meanX - normal[0] * unscale;
  circle.centreY = meanY - normal[1] * unscale;
  circle.radius = root * unscale;
  const Real side =
      (hits[1].x - hits[0].x) * (circle.centreY - hits[0].y) - (hits[1].y - hits[0].y) * (circle.centreX - hits[0].x);
  circle.charge = select(side > 0.0, Real(-1.0), Real(1.0));
  return abs(smallest) / (root * scale * root * scale);
}

/// The fit weights each hit as CMS does, by a variance that is the one across the circle only at some azimuths. This
/// adds to the covariance of the parameters what the true variances contribute beyond the `assumed` ones.
template <int N, class Real>
HS_INLINE void correctForWeights(const FitHit<Real>* hits, const RoughHelix<N, Real>& circle, const Real* assumed,
                                 const SymmetricSolver<N, Real>& solver, const Real (&gradients)[3][N],
                                 Real (&covariance)[3][3]) {
  // How far each hit moves each parameter.
  Real influence[3][N];
  for (int parameter = 0; parameter < 3; ++parameter) {
    const Real* row = covariance[parameter];
    Real mixed[N];
    for (int i = 0; i < N; ++i)
      mixed[i] = row[0] * gradients[0][i] + row[1] * gradients[1][i] + row[2] * gradients[2][i];
    solver.solve(mixed, influence[parameter]);
  }
  for (int i = 0; i < N; ++i) {
    const Real excess = varianceAlong(hits[i], circle.unitX[i], circle.unitY[i], Real(0.0)) - assumed[i];
    for (int k = 0; k < 9; ++k) {
      covariance[k / 3][k % 3] = covariance[k / 3][k % 3] + influence[k / 3][i] * influence[k % 3][i] * excess;
    }
  }
}

/// Sets the circle's parameters and their covariance, and the paths and unit vectors of `circle`.
template <int N, class Real>
HS_INLINE void describeCircle(const FitHit<Real>* hits, const Real* variance, const SymmetricSolver<N, Real>& solver,
                              RoughHelix<N, Real>& circle, Helix<Real>& helix) {
  const Real q = circle.charge;
  const Real toCentre = sqrt(circle.centreX * circle.centreX + circle.centreY * circle.centreY);
  helix.phi = atan2(q * circle.centreX, -q * circle.centreY);
  helix.tip = q * (toCentre - circle.radius);
  helix.curvature = q / circle.radius;

  // How far each parameter moves the circle outwards at each hit.
  Real gradients[3][N];
  for (int i = 0; i < N; ++i) {
    const Real x = hits[i].x - circle.centreX;
    const Real y = hits[i].y - circle.centreY;
    const Real inverse = 1.0 / sqrt(x * x + y * y);
    circle.unitX[i] = x * inverse;
    circle.unitY[i] = y * inverse;
    const Real cross = circle.unitY[i] * circle.centreX - circle.unitX[i] * circle.centreY;
    const Real inner = circle.unitX[i] * circle.centreX + circle.unitY[i] * circle.centreY;
    circle.path[i] = q * circle.radius * atan2(cross, -inner);
    gradients[0][i] = cross;
    gradients[1][i] = q * inner / toCentre;
    gradients[2][i] = -q * circle.radius * circle.radius * cross * cross / (toCentre * (toCentre - inner));
  }
  Real information[3][3], covariance[3][3];
  weightedProducts(solver, gradients, information);
  adjugate(information, covariance);
  const Real inverseDeterminant = 1.0 / dot<3>(information[0], covariance[0]);
  for (int i = 0; i < 9; ++i) covariance[i / 3][i % 3] = covariance[i / 3][i % 3] * inverseDeterminant;
  correctForWeights<N>(hits, circle, variance, solver, gradients, covariance);
  setCircleCovariance(helix, covariance);
}

/// The straight line in the plane of path and z, turned so that `slope` is level. It adds to helix.chi2.
template <int N, class Real>
HS_INLINE void fitTurnedLine(const FitHit<Real>* hits, const RoughHelix<N, Real>& circle, Real perPower,
                             Helix<Real>& helix) {
  const Real cosDip = 1.0 / sqrt(1.0 + circle.slope * circle.slope);
  const Real sinDip = circle.slope * cosDip;
  Real columns[3][N], variance[N], lengths[N];
  for (int i = 0; i < N; ++i) {
    const Real s = circle.path[i];
    columns[0][i] = s * cosDip + hits[i].z * sinDip;
    columns[1][i] = Real(1.0);
    columns[2][i] = hits[i].z * cosDip - s * sinDip;
    lengths[i] = sqrt(s * s + hits[i].z * hits[i].z);
    // How the circle's errors move the path, to first order in the curvature.
    const Real perTip = -s * helix.curvature;
    const Real perPhi = -(helix.tip + 0.5 * s * s * helix.curvature);
    const Real fromCircle = perTip * perTip * helix.tipVariance + perPhi * perPhi * helix.phiVariance;
    const Real turned = circle.charge * sinDip;
    variance[i] = varianceAlong(hits[i], -circle.unitY[i] * turned, circle.unitX[i] * turned, cosDip) +
                  sinDip * sinDip * fromCircle;
  }
  SymmetricSolver<N, Real> solver;
  fillCovariance<N>(solver, variance, lengths, lengths, perPower);
  Real sums[3][3];
  weightedProducts(solver, columns, sums);
  const Real inverse = 1.0 / (sums[0][0] * sums[1][1] - sums[0][1] * sums[0][1]);
  const Real slopeVariance = sums[1][1] * inverse;
  const Real slopeIntercept = -sums[0][1] * inverse;
  const Real interceptVariance = sums[0][0] * inverse;
  const Real slope = slopeVariance * sums[0][2] + slopeIntercept * sums[1][2];
  const Real intercept = slopeIntercept * sums[0][2] + interceptVariance * sums[1][2];
  Real residuals[N], solved[N];
  for (int i = 0; i < N; ++i) residuals[i] = columns[2][i] - slope * columns[0][i] - intercept;
  solver.solve(residuals, solved);
  helix.chi2 = helix.chi2 + dot<N>(residuals, solved);

  const Real f = 1.0 / (cosDip - slope * sinDip);
  const Real zipPerSlope = intercept * f * f * sinDip;
  const Real zipWithSlope = zipPerSlope * slopeVariance + f * slopeIntercept;
  helix.cotTheta = f * (sinDip + slope * cosDip);
  helix.zip = f * intercept;
  helix.cotThetaVariance = f * f * f * f * slopeVariance;
  helix.cotThetaZip = f * f * zipWithSlope;
  helix.zipVariance = zipPerSlope * zipWithSlope + f * (zipPerSlope * slopeIntercept + f * interceptVariance);
}

/// `field` is in GeV per cm of radius.
template <int N, class Real>
HS_INLINE Helix<Real> riemannFit(const FitHit<Real>* hits, double field) {
  // The scattering constant of 15 MeV, squared.
  constexpr double kScattering = 0.015 * 0.015;
  RoughHelix<N, Real> circle = roughHelix<N>(hits);
  const Real projection = 1.0 + circle.slope * circle.slope;
  const Real pt = select(field * circle.radius > kMaxScatteringPt, Real(kMaxScatteringPt), field * circle.radius);
  const Real perPower = kScattering / (pt * pt * projection);

  Real variance[N], lengths[N], radii[N];
  for (int i = 0; i < N; ++i) {
    const Real tangent = -(hits[i].x * circle.unitY[i] - hits[i].y * circle.unitX[i]) /
                         (hits[i].x * circle.unitX[i] + hits[i].y * circle.unitY[i]);
    variance[i] = varianceAlong(hits[i], Real(1.0), tangent, Real(0.0)) / (1.0 + tangent * tangent);
    lengths[i] = abs(circle.path[i]) * sqrt(projection);
    radii[i] = sqrt(hits[i].x * hits[i].x + hits[i].y * hits[i].y);
  }
  SymmetricSolver<N, Real> solver;
  fillCovariance<N>(solver, variance, lengths, radii, perPower * projection);

  Helix<Real> helix;
  helix.chi2 = fitPlane<N>(hits, solver, circle);
  describeCircle<N>(hits, variance, solver, circle, helix);
  fitTurnedLine<N>(hits, circle, perPower, helix);
  helix.chi2 = helix.chi2 * (1.0 / (2 * N - 5));
  helix.eta = asinh(helix.cotTheta);
  return helix;
}

}  // namespace hitstream::pixel::HS_FIT_NAMESPACE
HS_AFTER_FIT_NAMESPACE();

#endif
