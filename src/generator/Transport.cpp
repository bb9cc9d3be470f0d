#include "hitstream/generator/Transport.h"

#include "hitstream/generator/Interactions.h"

namespace hitstream::generator {
namespace {

// A particle is given up after this path in the detector, in cm, or this many crossings and loops.
constexpr double kLongestPath = 120;
constexpr int kMostFlights = 40;

// A particle that curls back has passed through the strip tracker.
constexpr double kLargestLoopRadius = 40;  // cm
constexpr double kLoopSurvival = 0.6;
constexpr double kLoopThickness = 0.15;  // radiation lengths

class Transport {
 public:
  Transport(const Navigator& navigator, double field, std::vector<Particle>& particles, Random& random)
      : navigator_(navigator), field_(field), particles_(particles), random_(random) {}

  // The material along each flight acts at the module where that flight ends, behind the sensor.
  void follow(unsigned index, std::vector<Crossing>& crossings) {
    Particle particle = particles_[index];
    const double freePath = drawFreePath(particle.species, random_);
    if (particle.charge == 0 && freePath > kLongestPath) return;
    double path = 0;
    for (int flights = 0; flights < kMostFlights && length(particle.momentum) > kLowestMomentum; ++flights) {
      const Navigator::Arrival arrival =
          navigator_.fly(Helix::of(particle, field_), particle.module, kLongestPath - path);
      path += arrival.path;
      move(particle, arrival.helix, arrival.module);
      if (!arrival.module) {
        if (!loopBack(particle, arrival.helix)) return;
        continue;
      }
      if (particle.charge != 0) crossings.push_back(crossingOf(index, particle, *arrival.module));
      if (path > freePath) {
        interact(particle, particles_, random_);
        return;
      }
      if (particle.charge != 0) passMaterial(particle, kMaterialDensity * arrival.path, random_);
    }
  }

 private:
  static void move(Particle& particle, const Helix& helix, std::optional<unsigned> module) {
    particle.position = helix.position;
    particle.momentum = length(particle.momentum) * helix.direction;
    particle.module = module;
  }

  Crossing crossingOf(unsigned index, const Particle& particle, unsigned module) const {
    const Plane& plane = navigator_.plane(module);
    const Vector local = plane.localPosition(particle.position);
    const double momentum = length(particle.momentum);
    return {index,
            module,
            local.x,
            local.y,
            plane.localDirection(unit(particle.momentum)),
            momentum / energyOf(particle.species, momentum)};
  }

  /// Takes a particle that has left through the side to where it comes in again. Returns false if it does not.
  bool loopBack(Particle& particle, const Helix& helix) {
    if (helix.turnRate == 0 || !navigator_.leavesSideways(helix)) return false;
    const Vector spoke = helix.spoke();
    if (length(spoke) > kLargestLoopRadius || !random_.chance(kLoopSurvival)) return false;
    // The circle is symmetric about its point furthest from the z axis.
    const double halfTurn = angleBetween(spoke, helix.position - spoke);
    move(particle, helix.after(math::abs(2 * halfTurn / helix.turnRate)), std::nullopt);
    passMaterial(particle, kLoopThickness, random_);
    return true;
  }

  const Navigator& navigator_;
  double field_;
  std::vector<Particle>& particles_;
  Random& random_;
};

}  // namespace

std::vector<Crossing> transport(const Navigator& navigator, double field, std::vector<Particle>& particles,
                                Random& random) {
  std::vector<Crossing> crossings;
  Transport mover(navigator, field, particles, random);
  for (unsigned index = 0; index < particles.size(); ++index) mover.follow(index, crossings);
  return crossings;
}

}  // namespace hitstream::generator
