#pragma once

#include <cstdint>
#include <vector>

#include "hitstream/generator/Event.h"
#include "hitstream/generator/Random.h"
#include "hitstream/phase1/Geometry.h"

namespace hitstream::generator {

/// Charge that reaches one pixel.
struct Deposit {
  std::uint16_t row;
  std::uint16_t column;
  float electrons;
};

/// Ionises the silicon along a crossing, drifts the charge to the pixels, and appends what they get to `deposits`. A
/// pixel may occur more than once.
void collectCharge(const pixel::ModuleGeometry& module, const Crossing& crossing, std::vector<Deposit>& deposits,
                   Random& random);

}  // namespace hitstream::generator
