#pragma once

#include "pixel/BeamSpot.h"
#include "simulation/Event.h"
#include "simulation/Random.h"

namespace hitstream::simulation {

/// The vertices and particles of one hard scatter and of a Poisson number of soft collisions, with mean `pileup`.
/// Only charged particles and photons are kept.
Event collide(const pixel::BeamSpot& beam, double pileup, Random& random);

}  // namespace hitstream::simulation
