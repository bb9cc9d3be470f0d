#pragma once

#include "hitstream/generator/Event.h"
#include "hitstream/generator/Random.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::generator {

/// The vertices and particles of one hard scatter and of a Poisson number of soft collisions, with mean `pileup`.
/// Only charged particles and photons are kept.
Event collide(const pixel::BeamSpot& beam, double pileup, Random& random);

}  // namespace hitstream::generator
