#pragma once

// What happens to particles in matter, and their decays. Products are appended to a list, which must not hold the
// parent.

#include <vector>

#include "hitstream/generator/Event.h"
#include "hitstream/generator/Random.h"

namespace hitstream::generator {

/// The mean material of the detector, in radiation lengths per cm.
inline constexpr double kMaterialDensity = 0.06 / 16;

/// Below this, in GeV, a particle stops where it is.
inline constexpr double kLowestMomentum = 0.008;

/// Shares `total` among `count` momenta, each of which gets `spread` GeV across it in each plane.
std::vector<Vector> fragment(Vector total, unsigned count, double spread, Random& random);

/// Lets a K0S or a Lambda fly and decay. Decays to neutral particles leave nothing.
void decay(const Particle& parent, std::vector<Particle>& products, Random& random);

/// Applies the multiple scattering and the energy loss of `thickness` radiation lengths to a charged particle. One
/// that stops is left with no momentum. `correction` is the factor 1 + 0.038 ln X of Highland's formula. The default
/// is that of the whole detector, X = 0.06, so that the variances of thin slices add up.
void passMaterial(Particle& particle, double thickness, Random& random, double correction = 0.893);

/// The path in cm after which a photon converts or a hadron meets a nucleus. It is infinite for a lepton.
double drawFreePath(Species species, Random& random);

/// Ends a particle that has gone its free path.
void interact(const Particle& parent, std::vector<Particle>& products, Random& random);

}  // namespace hitstream::generator
