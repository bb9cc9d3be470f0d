#pragma once

// The fits for one track at a time.

#include "Helix.h"

namespace hitstream::pixel::scalar {

using math::abs;
using math::asinh;
using math::atan2;
using math::log;
using math::select;
using math::sqrt;

#include "Reference.inc"
// These two build on the one above.
#include "BrokenLine.inc"
#include "Riemann.inc"

}  // namespace hitstream::pixel::scalar
