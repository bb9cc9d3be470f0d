#pragma once

#include <cstddef>

namespace hitstream::compare {

struct Options {
  double hitTolerance = 0.1;         ///< in micrometres, for each coordinate
  double ntupletFraction = 0.998;    ///< of ntuplets that must have the same hits and quality
  double fitTolerance = 0.01;        ///< in units of the parameter's error
  double vertexTolerance = 1;        ///< in micrometres
  double vertexFraction = 0.99;      ///< of vertices that must lie within vertexTolerance
  double relativeTolerance = 0.01;   ///< for quantities that have no error of their own
  double histogramTolerance = 1e-3;  ///< the share of a histogram's entries that may lie in other bins
  bool allowMissing = false;
  bool onlyLoose = false;
  std::size_t show = 10;  ///< how many differences each check prints
};

inline constexpr double kMicrometresPerCm = 1e4;
/// A smaller chi2 is compared as if it had this size, since near zero it is mostly rounding.
inline constexpr double kChi2Floor = 1;

}  // namespace hitstream::compare
