#include "hitstream/generator/Collisions.h"

#include <array>

#include "hitstream/generator/Interactions.h"

namespace hitstream::generator {
namespace {

// A collision's activity is its multiplicity over the mean.
constexpr double kParticlesPerEta = 12.2;
constexpr double kDiffractiveFraction = 0.2;
constexpr double kDiffractiveActivity = 0.1;
constexpr double kUnderlyingActivity = 2;

/// The power of the Tsallis spectrum, pT / (1 + pT / pT0)^n.
constexpr int kSpectrumPower = 8;

constexpr unsigned kFewestJets = 4;
constexpr double kMeanExtraJets = 1.5;
constexpr double kMaxJetEta = 2.5;
constexpr double kLowestJetPt = 20;     // GeV
constexpr double kMeanExtraJetPt = 35;  // GeV
constexpr double kMeanJetFragments = 18;
constexpr double kJetSpread = 0.4;  // GeV across the jet's axis, in each plane

// Strays stand for what comes back from the beam pipe, the services and the outer detectors.
constexpr double kMeanStrays = 13;           // for an activity of 1
constexpr double kMeanStrayMomentum = 0.05;  // GeV

struct Yield {
  Species species;
  double fraction;
  double meanPt;  ///< GeV
};

/// The photons are those from neutral pions. The fractions add up to 1.
constexpr std::array<Yield, 6> kYields{{{kPhoton, 0.46, 0.25},
                                        {kPion, 0.41, 0.50},
                                        {kKaon, 0.05, 0.75},
                                        {kProton, 0.03, 0.95},
                                        {kShortKaon, 0.03, 0.75},
                                        {kLambda, 0.02, 1.0}}};

/// Adds one collision to an event.
class Collision {
 public:
  Collision(const pixel::BeamSpot& beam, const BeamError& error, const Reach& reach, Event& event, Random& random)
      : reach_(reach), event_(event), random_(random), vertex_(static_cast<unsigned>(event.vertices.size())) {
    const double x = random.gaussian(beam.widthX);
    const double y = random.gaussian(beam.widthY);
    const double z = random.gaussian(error.length.value_or(beam.sigmaZ));
    const Vector centre = widen(beam.position) + Vector{error.shift[0], error.shift[1], error.shift[2]};
    event.vertices.push_back(centre +
                             Vector{x + (beam.slopeX + error.tilt[0]) * z, y + (beam.slopeY + error.tilt[1]) * z, z});
  }

  void addSoftParticles(double activity) {
    for (unsigned n = random_.poisson(activity * kParticlesPerEta * 2 * reach_.maxEta); n > 0; --n) {
      const Yield& yield = drawYield();
      const double pt = drawPt(yield.meanPt);
      emit(yield.species, drawMomentum(pt, -reach_.maxEta, reach_.maxEta));
    }
    for (unsigned n = random_.poisson(activity * kMeanStrays); n > 0; --n) addStray();
  }

  void addJet() {
    const double pt = kLowestJetPt + random_.exponential(kMeanExtraJetPt);
    const Vector jet = drawMomentum(pt, -kMaxJetEta, kMaxJetEta);
    for (const Vector momentum : fragment(jet, 1 + random_.poisson(kMeanJetFragments), kJetSpread, random_)) {
      emit(drawYield().species, momentum);
    }
  }

  void shoot(const Gun& gun) {
    const double pt = gun.pt.low * math::exp(random_.uniform(0, math::log(gun.pt.high / gun.pt.low)));
    const Vector momentum = drawMomentum(pt, gun.eta.low, gun.eta.high);
    const double size = random_.uniform(gun.tip.low, gun.tip.high);
    const Vector offset = (random_.sign() * size / pt) * Vector{momentum.y, -momentum.x, 0};
    event_.particles.push_back({kMuon, random_.sign(), event_.vertices[vertex_] + offset, momentum, vertex_, true, {}});
  }

 private:
  const Yield& drawYield() {
    double rest = random_.uniform();
    for (const Yield& yield : kYields) {
      rest -= yield.fraction;
      if (rest < 0) return yield;
    }
    return kYields.back();
  }

  /// A Tsallis variate is a ratio of two gamma variates.
  double drawPt(double mean) {
    const double numerator = random_.gamma(2);
    return 0.5 * (kSpectrumPower - 3) * mean * numerator / random_.gamma(kSpectrumPower - 2);
  }

  Vector drawMomentum(double pt, double lowEta, double highEta) {
    const double growth = math::exp(random_.uniform(lowEta, highEta));
    return pt * turn({1, 0, 0.5 * (growth - 1 / growth)}, random_.azimuth());
  }

  void emit(Species species, Vector momentum) {
    Particle particle{species, 0, event_.vertices[vertex_], momentum, vertex_, true, {}};
    if (species == kShortKaon || species == kLambda) {
      decay(particle, event_.particles, random_);
      return;
    }
    if (species != kPhoton) particle.charge = random_.sign();
    event_.particles.push_back(particle);
  }

  void addStray() {
    const double radius = random_.uniform(0, reach_.radius);
    const double z = random_.uniform(-reach_.halfLength, reach_.halfLength);
    const Vector position = turn({radius, 0, z}, random_.azimuth());
    const double size = random_.exponential(kMeanStrayMomentum);
    const Vector momentum = size * random_.direction();
    event_.particles.push_back({kElectron, random_.sign(), position, momentum, vertex_, false, {}});
  }

  Reach reach_;
  Event& event_;
  Random& random_;
  unsigned vertex_;
};

/// Has mean 1.
double drawActivity(Random& random) {
  constexpr double kOtherActivity = (1 - kDiffractiveFraction * kDiffractiveActivity) / (1 - kDiffractiveFraction);
  const double mean = random.chance(kDiffractiveFraction) ? kDiffractiveActivity : kOtherActivity;
  return random.exponential(mean);
}

}  // namespace

Event collide(const pixel::BeamSpot& beam, double pileup, Random& random, const std::optional<Gun>& gun,
              const BeamError& error, const Reach& reach) {
  Event event;
  Collision signal(beam, error, reach, event, random);
  if (gun) {
    for (unsigned n = gun->particles; n > 0; --n) signal.shoot(*gun);
  } else {
    signal.addSoftParticles(kUnderlyingActivity);
    for (unsigned n = kFewestJets + random.poisson(kMeanExtraJets); n > 0; --n) signal.addJet();
  }
  for (unsigned n = random.poisson(pileup); n > 0; --n) {
    Collision soft(beam, error, reach, event, random);
    soft.addSoftParticles(drawActivity(random));
  }
  return event;
}

}  // namespace hitstream::generator
