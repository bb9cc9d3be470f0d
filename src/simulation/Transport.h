#pragma once

#include <vector>

#include "simulation/Event.h"
#include "simulation/Navigator.h"
#include "simulation/Random.h"

namespace hitstream::simulation {

/// Follows `particles` through the detector, and the secondaries that they make, which are appended to them. Returns
/// the crossings of the charged ones, by particle and in the order of flight.
std::vector<Crossing> transport(const Navigator& navigator, std::vector<Particle>& particles, Random& random);

}  // namespace hitstream::simulation
