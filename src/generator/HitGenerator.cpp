#include "hitstream/generator/HitGenerator.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "hitstream/generator/Interactions.h"

namespace hitstream::generator {
namespace {

constexpr double kWidestEta = 5;
/// A looper is given up after this angle.
constexpr double kMostTurning = 3 * math::kPi;
/// Ends a path that grazes a wall again and again.
constexpr int kMostCells = 100'000;
/// Bounds the material that a grazing particle sees.
constexpr double kLeastCosine = 0.02;
/// In GeV. Softer hadrons make no showers, which could otherwise go on for ever in thick layers.
constexpr double kLeastShowerMomentum = 0.3;
/// A particle starts this far along its path, in cm, so that it does not cross the sensor in which it was born.
constexpr double kHeadStart = 1e-6;
/// Noise hits for each real hit of a layer.
constexpr double kNoiseShare = 0.05;

/// The pseudorapidity beyond which a particle from the origin misses every layer.
double widestEta(const pixel::Detector& detector) {
  double widest = 0;
  for (const pixel::Layer& layer : detector.layers) {
    const double r = layer.isDisc() ? layer.low : layer.position;
    const double z = layer.isDisc() ? math::abs(layer.position) : std::max(-layer.low, layer.high);
    widest = std::max(widest, r > 0 ? math::asinh((z + 2 * detector.beam.sigmaZ) / r) : kWidestEta);
  }
  return std::min(widest, kWidestEta);
}

Vector measure(const pixel::Layer& layer, Vector point, Random& random) {
  const double radius = transverse(point);
  const double across = random.gaussian(layer.resolutionPhi);
  const double along = random.gaussian(layer.resolutionAlong);
  const Vector radial = radius > 0 ? Vector{point.x / radius, point.y / radius, 0} : Vector{1, 0, 0};
  return point + across * Vector{-radial.y, radial.x, 0} + along * (layer.isDisc() ? radial : Vector{0, 0, 1});
}

/// In radiation lengths.
double materialAlong(const pixel::Layer& layer, const Helix& helix) {
  const Vector normal = layer.isDisc() ? Vector{0, 0, 1} : unit({helix.position.x, helix.position.y, 0});
  return layer.material / math::max(kLeastCosine, math::abs(dot(normal, helix.direction)));
}

}  // namespace

HitGenerator::HitGenerator(pixel::Detector detector, const BeamError& beamError)
    : detector_(std::move(detector)),
      beamError_(beamError),
      surfaces_(detector_),
      reach_{widestEta(detector_), surfaces_.radius(), surfaces_.halfLength()} {}

Event HitGenerator::simulate(std::uint64_t seed, std::uint64_t number, double pileup,
                             const std::optional<Gun>& gun) const {
  Random random(seed, number);
  Event event = collide(detector_.beam, pileup, random, gun, beamError_, reach_);
  for (unsigned index = 0; index < event.particles.size(); ++index) follow(index, event, random);
  addNoise(event, random);
  // As a readout gives them, so that their order says nothing of the particles.
  std::ranges::stable_sort(event.hits, {}, [](const LayerHit& hit) {
    return std::tuple(hit.layer, hit.sensor, hit.position.z, hit.position.x);
  });
  return event;
}

// All the material of a layer acts behind the first of its sensors that a particle meets.
void HitGenerator::follow(unsigned index, Event& event, Random& random) const {
  Particle particle = event.particles[index];
  double momentum = length(particle.momentum);
  if (momentum <= kLowestMomentum) return;
  double materialLeft = kMaterialDensity * drawFreePath(particle.species, random);
  Helix helix = Helix::of(particle, 0).after(kHeadStart);
  Surfaces::Cell cell = surfaces_.cellOf(helix.position);
  std::optional<std::pair<unsigned, bool>> lastPassage;
  double turned = 0;
  for (int cells = 0; cells < kMostCells && surfaces_.contains(cell); ++cells) {
    helix.turnRate = -particle.charge * surfaces_.fieldIn(cell) / momentum;
    const Surfaces::Exit exit = surfaces_.exit(helix, cell);
    if (!std::isfinite(exit.path)) return;
    turned += math::abs(helix.turnRate) * exit.path;
    if (turned > kMostTurning) return;
    helix = helix.after(exit.path);
    cell = exit.next;
    const auto sensor = exit.sheet != nullptr ? exit.sheet->sensorAt(helix.position) : std::nullopt;
    if (!sensor) continue;

    const pixel::Layer& layer = detector_.layers[exit.sheet->layer()];
    if (particle.charge != 0 && random.chance(layer.efficiency)) {
      event.hits.push_back(
          {exit.sheet->layer(), *sensor, measure(layer, helix.position, random), helix.position, index});
    }
    const std::pair passage(exit.sheet->layer(), exit.rising);
    if (std::exchange(lastPassage, passage) == passage || layer.material == 0) continue;

    particle.position = helix.position;
    particle.momentum = momentum * helix.direction;
    const double thickness = materialAlong(layer, helix);
    materialLeft -= thickness;
    if (materialLeft < 0 && (particle.charge == 0 || momentum > kLeastShowerMomentum)) {
      interact(particle, event.particles, random);
      return;
    }
    if (particle.charge == 0) continue;
    passMaterial(particle, thickness, random, math::max(0.0, 1 + 0.038 * math::log(thickness)));
    momentum = length(particle.momentum);
    if (momentum <= kLowestMomentum) return;
    helix.direction = unit(particle.momentum);
  }
}

void HitGenerator::addNoise(Event& event, Random& random) const {
  std::vector<unsigned> counts(detector_.layers.size());
  for (const LayerHit& hit : event.hits) ++counts[hit.layer];
  for (unsigned number = 0; number < counts.size(); ++number) {
    const pixel::Layer& layer = detector_.layers[number];
    const std::vector<Sheet>& sheets = surfaces_.sheetsOf(number);
    for (unsigned left = random.poisson(kNoiseShare * counts[number]); left > 0; --left) {
      const double along = random.uniform(layer.low, layer.high);
      const math::SineCosine azimuth = random.azimuth();
      for (const Sheet& sheet : sheets) {
        const Vector point =
            turn(layer.isDisc() ? Vector{along, 0, sheet.position()} : Vector{sheet.position(), 0, along}, azimuth);
        const auto sensor = sheet.sensorAt(point);
        if (!sensor) continue;
        event.hits.push_back({number, *sensor, point, point, std::nullopt});
        break;
      }
    }
  }
}

}  // namespace hitstream::generator
