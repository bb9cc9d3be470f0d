#pragma once

// A detector simple enough to work answers out by hand, and the hits that helices leave in it.

#include <functional>

#include "hitstream/generator/Random.h"
#include "plugins/support/Chain.h"

namespace hitstream::test {

using generator::Random;

/// GeV of pT for each cm of radius.
inline constexpr double kField = 0.0114256972711507;
inline constexpr unsigned kToyModulesPerFed = 16;
inline constexpr unsigned kToyLinksPerModule = 3;
inline constexpr std::uint8_t kDeadCode = 255;
inline constexpr std::uint8_t kNoisyCode = 254;

/// Module m is on FED 1200 + m / 16, where it has the links 3 (m mod 16) + 1 and + 2; every third link is unconnected.
/// The gain is code / 16 and the pedestal is its code. They are 2 and 10 everywhere, so that a pixel has
/// 100 adc - 1670 electrons in layer 1 and 94 adc - 1000 elsewhere.
Detector toyDetector();

pixel::GainCodes& codesOf(Detector& detector, unsigned module, unsigned row, unsigned column);

/// A number from 0 to count - 1.
inline unsigned below(Random& random, std::size_t count) { return static_cast<unsigned>(random.bits() % count); }

template <class T>
void shuffle(std::vector<T>& values, Random& random) {
  for (std::size_t left = values.size(); left > 1; --left) std::swap(values[left - 1], values[below(random, left)]);
}

/// The parameters of a helix, as the fit gives them.
struct Particle {
  double signedPt;
  double phi;
  double cotTheta;
  double tip = 0;
  double zip = 0;
};

/// What keeps hits from lying on the helix.
struct Blur {
  Random* random;
  /// The variance of the scattering angle at a hit, given the paths in cm that lead to it and to the next hit.
  std::function<double(unsigned hit, double before, double after)> kinkVariance{};
};

/// A hit on a layer, in the module that lies there. Its cluster has no length to cut on.
Hit toyHit(unsigned layer, double x, double y, double z);

/// From the inside outwards. The layers are cylinders and planes, and the disks reach out to 26 cm, so that a particle
/// with a cot theta of 2 leaves six hits.
HitList hitsOf(const Particle& particle, const Blur* blur = nullptr);

/// Puts hits in the order of an event.
HitList byModule(HitList hits);

}  // namespace hitstream::test
