#include "hitstream/generator/Interactions.h"

#include <limits>

namespace hitstream::generator {
namespace {

struct DecayMode {
  double properLength;  ///< c tau, in cm
  double branchingFraction;
  Species first;
  Species second;
};

constexpr DecayMode kShortKaonDecay{2.684, 0.692, kPion, kPion};
constexpr DecayMode kLambdaDecay{7.89, 0.639, kProton, kPion};

/// Of Highland's formula, in GeV.
constexpr double kScatteringMomentum = 0.0136;
/// Of a fast particle, in GeV per radiation length.
constexpr double kEnergyLoss = 0.06;

constexpr double kConversionLength = 9.0 / 7 / kMaterialDensity;
/// In light materials, the nuclear interaction length is about two radiation lengths.
constexpr double kNuclearLength = 2 / kMaterialDensity;

constexpr double kMeanExtraPions = 2;     // at 1 GeV
constexpr double kVisibleFraction = 0.6;  // of the momentum, in charged pions
constexpr double kShowerSpread = 0.25;    // GeV
constexpr double kMeanSlowProtons = 1;
constexpr double kSlowProtonMomentum = 0.4;  // GeV

Particle productOf(const Particle& parent, Species species, int charge, Vector momentum) {
  return {species, charge, parent.position, momentum, parent.vertex, false, parent.module};
}

/// The momentum in the laboratory of a product that has `momentum` in the parent's frame.
Vector boost(const Particle& parent, Species species, Vector momentum) {
  const double mass = parent.species.mass;
  const double along = dot(parent.momentum, momentum) / (energyOf(parent.species, length(parent.momentum)) + mass);
  return momentum + ((along + energyOf(species, length(momentum))) / mass) * parent.momentum;
}

void convert(const Particle& photon, std::vector<Particle>& products, Random& random) {
  const double share = random.uniform();
  products.push_back(productOf(photon, kElectron, 1, share * photon.momentum));
  products.push_back(productOf(photon, kElectron, -1, (1 - share) * photon.momentum));
}

void shower(const Particle& hadron, std::vector<Particle>& products, Random& random) {
  const unsigned pions = 1 + random.poisson(kMeanExtraPions * math::sqrt(math::sqrt(length(hadron.momentum))));
  for (const Vector momentum : fragment(kVisibleFraction * hadron.momentum, pions, kShowerSpread, random)) {
    products.push_back(productOf(hadron, kPion, random.sign(), momentum));
  }
  for (unsigned n = random.poisson(kMeanSlowProtons); n > 0; --n) {
    const double size = 0.5 * kSlowProtonMomentum * random.gamma(2);
    products.push_back(productOf(hadron, kProton, 1, size * random.direction()));
  }
}

}  // namespace

std::vector<Vector> fragment(Vector total, unsigned count, double spread, Random& random) {
  std::vector<double> shares(count);
  double sum = 0;
  for (double& share : shares) {
    share = random.exponential(1);
    sum += share;
  }
  std::vector<Vector> momenta;
  momenta.reserve(count);
  for (const double share : shares) {
    const double size = length(total) * share / sum;
    momenta.push_back(size * random.deflect(unit(total), spread / size));
  }
  return momenta;
}

void decay(const Particle& parent, std::vector<Particle>& products, Random& random) {
  const DecayMode& mode = parent.species == kLambda ? kLambdaDecay : kShortKaonDecay;
  if (!random.chance(mode.branchingFraction)) return;
  const double mass = parent.species.mass;
  Particle end = parent;
  end.position = parent.position + (random.exponential(mode.properLength) / mass) * parent.momentum;

  const double firstSquare = mode.first.mass * mode.first.mass;
  const double firstEnergy = (mass * mass + firstSquare - mode.second.mass * mode.second.mass) / (2 * mass);
  const Vector momentum = math::sqrt(firstEnergy * firstEnergy - firstSquare) * random.direction();
  const int charge = random.sign();
  products.push_back(productOf(end, mode.first, charge, boost(parent, mode.first, momentum)));
  products.push_back(productOf(end, mode.second, -charge, boost(parent, mode.second, -1 * momentum)));
}

void passMaterial(Particle& particle, double thickness, Random& random, double correction) {
  const double mass = particle.species.mass;
  const double momentum = length(particle.momentum);
  const double energy = energyOf(particle.species, momentum);
  const double beta = momentum / energy;
  const double angle = kScatteringMomentum * correction * math::sqrt(thickness) / (beta * momentum);
  const double left = math::max(mass, energy - kEnergyLoss * thickness / (beta * beta));
  particle.momentum = math::sqrt(left * left - mass * mass) * random.deflect(unit(particle.momentum), angle);
}

double drawFreePath(Species species, Random& random) {
  if (species == kElectron || species == kMuon) return std::numeric_limits<double>::infinity();
  return random.exponential(species == kPhoton ? kConversionLength : kNuclearLength);
}

void interact(const Particle& parent, std::vector<Particle>& products, Random& random) {
  if (parent.species == kPhoton) {
    convert(parent, products, random);
  } else {
    shower(parent, products, random);
  }
}

}  // namespace hitstream::generator
