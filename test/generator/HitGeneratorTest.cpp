#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "hitstream/generator/HitGenerator.h"
#include "support/Catch.h"

namespace hitstream::test {
using namespace generator;

namespace {

pixel::Detector shipped(const char* name) { return pixel::Detector::read(pixel::Detector::locate(name)); }

/// The layers that a particle crosses in a field along z, found in steps of a millimetre.
std::set<unsigned> layersBySteps(const pixel::Detector& detector, const Particle& particle) {
  std::set<unsigned> layers;
  Helix helix = Helix::of(particle);
  while (transverse(helix.position) < 18 && std::abs(helix.position.z) < 160) {
    const double field = pixel::kGeVPerTeslaCm * detector.fieldAt(static_cast<float>(helix.position.z));
    helix.turnRate = Helix::of(particle, field).turnRate;
    const Vector from = helix.position;
    helix = helix.after(0.1);
    for (unsigned i = 0; i < detector.layers.size(); ++i) {
      const pixel::Layer& layer = detector.layers[i];
      const auto depth = [&](Vector point) { return (layer.isDisc() ? point.z : transverse(point)) - layer.position; };
      const double along = layer.isDisc() ? transverse(from) : from.z;
      if (depth(from) * depth(helix.position) <= 0 && along > layer.low + 0.6 && along < layer.high - 0.6)
        layers.insert(i);
    }
  }
  return layers;
}

}  // namespace

TEST_CASE("without material a muon leaves a hit on its helix in every layer that it crosses, and some overlap") {
  pixel::Detector detector = shipped("trackml");
  const float tesla = GENERATE(0.F, -3.F);
  detector.field = {{0, tesla}};
  for (pixel::Layer& layer : detector.layers) {
    layer.material = 0;
    layer.efficiency = 1;
  }
  const Event event = HitGenerator(detector).simulate(1, 1, 0, Gun{100, {0.3, 5}, {-3.5, 3.5}, {0, 1}});
  std::map<unsigned, std::multiset<unsigned>> layers;
  for (const LayerHit& hit : event.hits) {
    if (!hit.particle) continue;
    layers[*hit.particle].insert(hit.layer);
    const Helix helix = Helix::of(event.particles[*hit.particle], pixel::kGeVPerTeslaCm * tesla);
    CHECK(length(helix.after((hit.crossing.z - helix.position.z) / helix.direction.z).position - hit.crossing) < 1e-5);
    CHECK(length(hit.position - hit.crossing) < 0.01);
  }
  double crossed = 0;
  double doubled = 0;
  for (unsigned i = 0; i < event.particles.size(); ++i) {
    for (const unsigned layer : layersBySteps(detector, event.particles[i])) {
      CHECK(layers[i].contains(layer));
      ++crossed;
      doubled += layers[i].count(layer) > 1 ? 1 : 0;
    }
  }
  CHECK(crossed > 400);
  CHECK(doubled / crossed == Approx(0.2).margin(0.1));
}

TEST_CASE("a muon bends by the local field") {
  pixel::Detector detector = shipped("trackml");
  detector.field = {{-30, 0}, {-25, 2}};
  for (pixel::Layer& layer : detector.layers) layer.material = 0;
  const Event event = HitGenerator(detector).simulate(2, 1, 0, Gun{20, {0.3, 0.3}, {-3, -3}});
  std::map<unsigned, std::vector<Vector>> points;
  for (const LayerHit& hit : event.hits) {
    if (hit.particle && hit.crossing.z < -30) points[*hit.particle].push_back(hit.crossing);
  }
  REQUIRE(points.size() == 20);
  for (const auto& [particle, line] : points) {
    const Vector direction = line.back() - line.front();
    CHECK(length(cross(line[line.size() / 2] - line.front(), unit(direction))) < 1e-6);
    const double flown = (27.5 + event.vertices[0].z) / std::sinh(3);
    CHECK(std::abs(angleBetween(event.particles[particle].momentum, direction)) ==
          Approx(flown * pixel::kGeVPerTeslaCm * 2 / 0.3).epsilon(0.01));
  }
}

}  // namespace hitstream::test
