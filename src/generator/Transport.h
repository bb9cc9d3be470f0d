#pragma once

#include <vector>

#include "hitstream/generator/Event.h"
#include "hitstream/generator/Navigator.h"
#include "hitstream/generator/Random.h"

namespace hitstream::generator {

/// Follows `particles` through the detector, and the secondaries that they make, which are appended to them. Returns
/// the crossings of the charged ones, by particle and in the order of flight. `field` is as in Helix::of.
std::vector<Crossing> transport(const Navigator& navigator, double field, std::vector<Particle>& particles,
                                Random& random);

}  // namespace hitstream::generator
