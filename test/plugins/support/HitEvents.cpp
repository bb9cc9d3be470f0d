#include "plugins/support/HitEvents.h"

#include <cmath>

namespace hitstream::test {
namespace {

void addParticles(HitList& hits, Random& random, unsigned count, const Cone& cone) {
  const Blur blur{&random};
  for (unsigned i = 0; i < count; ++i) {
    const double pt = cone.minPt + random.exponential(1);
    const Particle particle{pt * random.sign(), cone.phi + random.uniform(-cone.phiSpread, cone.phiSpread),
                            std::sinh(cone.eta + random.uniform(-cone.etaSpread, cone.etaSpread)),
                            random.gaussian(random.chance(0.1) ? 0.2 : 0.005),
                            random.uniform(-cone.zSpread, cone.zSpread)};
    for (Hit hit : hitsOf(particle, &blur)) {
      if (random.chance(0.1)) continue;
      const double length = 15.2 * std::abs(particle.cotTheta) + random.uniform(-10, 25);
      hit.shape.sizeY = static_cast<std::int16_t>(random.chance(0.1) ? -length : length);
      hits.push_back(hit);
      if (random.chance(0.15)) hits.push_back(overlapOf(hit, particle.zip));
    }
  }
}

}  // namespace

const Detector& shiftedDetector() {
  static const Detector kDetector = [] {
    Detector detector = toyDetector();
    detector.beamSpot.position = {0.05F, -0.08F, 0.4F};
    return detector;
  }();
  return kDetector;
}

Hit overlapOf(const Hit& hit, double zip) {
  constexpr double kStretch = 1.02;
  const auto [x, y, z, r] = hit.position;
  Hit other = toyHit(hit.layer, kStretch * x, kStretch * y, zip + kStretch * (z - zip));
  other.shape.module = hit.shape.module ^ 1;
  return other;
}

HitList eventOf(std::uint64_t seed, std::initializer_list<std::pair<unsigned, Cone>> groups) {
  Random random(seed, 0);
  HitList hits;
  for (const auto& [count, cone] : groups) addParticles(hits, random, count, cone);
  shuffle(hits, random);
  return byModule(hits);
}

std::vector<HitList> mixedEvents(std::uint64_t seed) {
  return {eventOf(seed, {{10, kEverywhere}}), eventOf(seed + 1, {{300, kEverywhere}}),
          eventOf(seed + 2, {{200, {math::kPi, 0.15, 0, 2.6, 13, 0.3}}}),
          eventOf(seed + 3, {{15, {0, 0.02, 0.3, 0.03, 0.1, 0.5}},
                             {15, {1, 0.02, 1.5, 0.05, 0.1, 0.5}},
                             {15, {-2, 0.02, -2, 0.03, 0.1, 0.5}}})};
}

}  // namespace hitstream::test
