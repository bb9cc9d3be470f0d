#include "plugins/support/Toy.h"

#include <algorithm>
#include <cmath>

namespace hitstream::test {
namespace {
using namespace pixel;

constexpr double kTurn = 2 * math::kPi;
constexpr std::array<std::uint32_t, kLayers + 1> kLayerStart{0, 96, 320, 672, 1184, 1296, 1408, 1520, 1632, 1744, 1856};
/// The radius of a barrel layer, or the z of a disk.
constexpr std::array<double, kLayers> kPlaces{2.9, 6.8, 10.9, 16, 32, 39.5, 49, -32, -39.5, -49};
constexpr double kModuleLength = 6.7;
constexpr double kBarrelEnd = 4 * kModuleLength;
constexpr std::array kRingRadii{7.75, 12.75};
constexpr float kErrorX = 0.0012F;
constexpr float kErrorY = 0.0025F;

bool isBarrel(unsigned layer) { return layer < kBarrelLayers; }
/// The modules that share an azimuth: a ladder, or one in each ring.
unsigned modulesPerSector(unsigned layer) { return isBarrel(layer) ? 8 : 2; }
unsigned sectorsOf(unsigned layer) { return (kLayerStart[layer + 1] - kLayerStart[layer]) / modulesPerSector(layer); }

Vector3 vector(double x, double y, double z) {
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
}

ModuleGeometry toyModule(unsigned layer, unsigned index) {
  const unsigned sector = (index - kLayerStart[layer]) / modulesPerSector(layer);
  const unsigned place = (index - kLayerStart[layer]) % modulesPerSector(layer);
  const double c = std::cos(kTurn * sector / sectorsOf(layer));
  const double s = std::sin(kTurn * sector / sectorsOf(layer));
  ModuleGeometry module{};
  module.x = {0.01F, 0.005F, 0.01F, 0, kErrorX, 0.002F, 0.003F};
  module.y = {0.015F, 0, 0, 0, kErrorY, 0.004F, 0.007F};
  module.axisX = vector(-s, c, 0);
  module.originZ = static_cast<float>(-kPlaces[layer]);
  if (isBarrel(layer)) {
    module.axisY = {0, 0, 1};
    module.axisZ = vector(c, s, 0);
    module.centre = vector(kPlaces[layer] * c, kPlaces[layer] * s, (place + 0.5) * kModuleLength - kBarrelEnd);
    module.y.origin = -module.centre.z;
    module.thickness = 0.0285F;
    module.detectorId = 1U << 28 | 1U << 25 | (layer + 1) << 20 | (sector + 1) << 12 | (place + 1) << 2;
  } else {
    module.axisY = vector(-c, -s, 0);
    module.axisZ = {0, 0, 1};
    module.centre = vector(kRingRadii[place] * c, kRingRadii[place] * s, kPlaces[layer]);
    module.y.origin = static_cast<float>(kRingRadii[place]);
    module.thickness = 0.029F;
    const unsigned disk = layer - kBarrelLayers;
    module.detectorId =
        1U << 28 | 2U << 25 | (2 - disk / 3) << 23 | (disk % 3 + 1) << 18 | (sector + 1) << 12 | (place + 1) << 10 | 4;
  }
  return module;
}

Geometry toyGeometry() {
  Geometry geometry;
  geometry.layerStart = kLayerStart;
  for (unsigned layer = 0; layer < kLayers; ++layer) {
    for (unsigned i = kLayerStart[layer]; i < kLayerStart[layer + 1]; ++i) {
      geometry.modules.push_back(toyModule(layer, i));
    }
  }
  for (unsigned i = 0; i < kLadders; ++i) {
    // Each ladder is shifted by its own amount, so that it matters which one is looked up.
    const float shift = 0.1F * static_cast<float>(i % 7);
    const Vector3 centre = geometry.modules[i * modulesPerSector(0)].centre;
    const auto end = static_cast<float>(kBarrelEnd);
    geometry.ladders[i] = {{centre.x, centre.y, shift}, shift - end, shift + end};
  }
  geometry.positiveDiskZ = static_cast<float>(kPlaces[kBarrelLayers]);
  geometry.negativeDiskZ = -geometry.positiveDiskZ;
  return geometry;
}

/// A point of a helix, with the direction there. The curvature is positive for a clockwise turn.
struct Flight {
  double x, y, z, phi, cotTheta, curvature;

  /// `s` is a transverse path.
  Flight after(double s) const {
    const double turned = phi - curvature * s;
    return {x + (std::sin(phi) - std::sin(turned)) / curvature,
            y + (std::cos(turned) - std::cos(phi)) / curvature,
            z + cotTheta * s,
            turned,
            cotTheta,
            curvature};
  }

  double pathTo(unsigned layer) const {
    if (!isBarrel(layer)) return (kPlaces[layer] - z) / cotTheta;
    double s = 0;
    for (int i = 0; i < 12; ++i) s += kPlaces[layer] - after(s).r();
    return s;
  }

  double r() const { return std::hypot(x, y); }
  double secant() const { return std::hypot(1, cotTheta); }
};

std::vector<unsigned> layersCrossed(const Flight& flight) {
  constexpr double kDiskInnerRadius = 4.5;
  constexpr double kDiskOuterRadius = 26;
  constexpr double kLongestPath = 30;
  std::vector<unsigned> layers;
  for (unsigned layer = 0; layer < kLayers; ++layer) {
    const double s = flight.pathTo(layer);
    const bool reached = s > 0 && s < kLongestPath;
    if (!reached) continue;
    const Flight there = flight.after(s);
    const bool onDisk = there.r() > kDiskInnerRadius && there.r() < kDiskOuterRadius;
    if (isBarrel(layer) ? std::abs(there.z) < kBarrelEnd : onDisk) layers.push_back(layer);
  }
  return layers;
}

Hit mismeasured(const Hit& hit, Random& random) {
  const ModuleGeometry module = toyModule(hit.layer, hit.shape.module);
  const double u = random.gaussian(kErrorX);
  const double v = random.gaussian(kErrorY);
  return toyHit(hit.layer, hit.position.x + u * module.axisX.x + v * module.axisY.x,
                hit.position.y + u * module.axisX.y + v * module.axisY.y, hit.position.z + v * module.axisY.z);
}

}  // namespace

Detector toyDetector() {
  constexpr unsigned kCodesPerColumn = kRows / kRocRows;
  Detector detector;
  detector.geometry = toyGeometry();
  detector.gains.scale = {0, 0, 1, 1.F / 16, kRocRows, kDeadCode, kNoisyCode};
  detector.gains.codes.assign(std::size_t{kModules} * kColumns * kCodesPerColumn, {32, 10});
  for (unsigned module = 0; module < kModules; ++module) {
    detector.gains.modules.push_back({module * kColumns * kCodesPerColumn, kCodesPerColumn});
    const unsigned first =
        channelIndex(module / kToyModulesPerFed, kToyLinksPerModule * (module % kToyModulesPerFed) + 1, 1);
    for (unsigned roc = 0; roc < kRocsPerModule; ++roc) {
      detector.cabling.channels[first + roc] = {detector.geometry.modules[module].detectorId, module, roc};
    }
    if (module % kToyModulesPerFed == 0) detector.feds.ids.push_back(kFirstFed + module / kToyModulesPerFed);
  }
  return detector;
}

GainCodes& codesOf(Detector& detector, unsigned module, unsigned row, unsigned column) {
  const GainRange range = detector.gains.modules[module];
  return detector.gains.codes[range.first + column * range.perColumn + row / detector.gains.scale.rowsPerCode];
}

Hit toyHit(unsigned layer, double x, double y, double z) {
  const auto sector = static_cast<unsigned>(std::lround((std::atan2(y, x) / kTurn + 1) * sectorsOf(layer)));
  const double place = isBarrel(layer) ? (z + kBarrelEnd) / kModuleLength : std::hypot(x, y) / 10;
  const unsigned module = kLayerStart[layer] + sector % sectorsOf(layer) * modulesPerSector(layer) +
                          static_cast<unsigned>(std::clamp(place, 0.0, modulesPerSector(layer) - 1.0));
  const Vector3 at = vector(x, y, z);
  return {hitPosition(at.x, at.y, at.z),
          {0, 0, kErrorX * kErrorX, kErrorY * kErrorY},
          {static_cast<std::uint16_t>(module), integerAzimuth(at.x, at.y), -8, -8},
          20'000,
          layer};
}

HitList hitsOf(const Particle& particle, const Blur* blur) {
  Flight flight{particle.tip * std::sin(particle.phi),
                -particle.tip * std::cos(particle.phi),
                particle.zip,
                particle.phi,
                particle.cotTheta,
                kField / particle.signedPt};
  const std::vector<unsigned> layers = layersCrossed(flight);
  HitList hits;
  for (unsigned i = 0; i < layers.size(); ++i) {
    const double path = flight.pathTo(layers[i]);
    flight = flight.after(path);
    hits.push_back(toyHit(layers[i], flight.x, flight.y, flight.z));
    if (blur == nullptr) continue;
    hits.back() = mismeasured(hits.back(), *blur->random);
    if (!blur->kinkVariance || i + 1 == layers.size()) continue;
    const double secant = flight.secant();
    const double sigma = std::sqrt(blur->kinkVariance(i, path * secant, flight.pathTo(layers[i + 1]) * secant));
    flight.phi += blur->random->gaussian(sigma * secant);
    flight.cotTheta += blur->random->gaussian(sigma * secant * secant);
  }
  return hits;
}

HitList byModule(HitList hits) {
  std::ranges::stable_sort(hits, {}, [](const Hit& hit) { return hit.shape.module; });
  return hits;
}

}  // namespace hitstream::test
