#pragma once

#include "hitstream/generator/BeamError.h"
#include "hitstream/generator/Event.h"
#include "hitstream/generator/Gun.h"
#include "hitstream/generator/Random.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::generator {

/// The part of space that collisions fill. The defaults suit Phase-1.
struct Reach {
  double maxEta = 3.5;
  /// Of the cylinder in which stray electrons start, in cm.
  double radius = 18;
  double halfLength = 60;
};

/// The vertices and particles of one hard scatter, or one shot of the gun, and of a Poisson number of soft collisions,
/// with mean `pileup`. Only charged particles and photons are kept.
Event collide(const pixel::BeamSpot& beam, double pileup, Random& random, const std::optional<Gun>& gun = {},
              const BeamError& error = {}, const Reach& reach = {});

}  // namespace hitstream::generator
