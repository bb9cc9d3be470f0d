#pragma once

// Mathematics that gives the same bits on every machine, which the C and CUDA libraries do not.

#include <limits>

#include "hitstream/kernel/Scalar.h"

namespace hitstream::math {

inline constexpr double kPi = 3.14159265358979323846;
inline constexpr double kSmallestNormal = std::numeric_limits<double>::min();
inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

#include "hitstream/kernel/Elementary.inc"

}  // namespace hitstream::math
