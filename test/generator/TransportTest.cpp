#include <algorithm>
#include <cmath>
#include <set>

#include "hitstream/generator/Collisions.h"
#include "hitstream/generator/Interactions.h"
#include "hitstream/generator/Navigator.h"
#include "hitstream/generator/NominalDetector.h"
#include "hitstream/generator/Sensor.h"
#include "support/Catch.h"

namespace hitstream::test {
using namespace generator;

namespace {

Particle pion(int charge, Vector position, Vector momentum) { return {kPion, charge, position, momentum, 0, true, {}}; }

/// The modules that a helix crosses within `path`, found by testing every one at every millimetre.
std::set<unsigned> crossedSlowly(const Navigator& navigator, const Helix& helix, double path) {
  constexpr double kStep = 0.1;
  std::set<unsigned> modules;
  for (int step = 0; step * kStep < path; ++step) {
    const Vector from = helix.after(step * kStep).position;
    const Vector to = helix.after((step + 1) * kStep).position;
    for (unsigned module = 0; module < pixel::kModules; ++module) {
      const Plane& plane = navigator.plane(module);
      const double before = plane.heightOf(from);
      const double after = plane.heightOf(to);
      if (before * after > 0) continue;
      const Vector local = plane.localPosition(from + before / (before - after) * (to - from));
      if (std::abs(local.x) < plane.halfWidth && std::abs(local.y) < plane.halfLength) modules.insert(module);
    }
  }
  return modules;
}

}  // namespace

TEST_CASE("a positive particle turns clockwise, on the radius of its pT") {
  const double radius = 1 / pixel::kNominalField;
  const Helix quarter = Helix::of(pion(1, {}, {1, 0, 0})).after(radius * math::kPi / 2);
  CHECK(length(quarter.position - Vector{radius, -radius, 0}) < 1e-9);
  CHECK(length(quarter.direction - Vector{0, -1, 0}) < 1e-12);
}

TEST_CASE("the perigee is the same from anywhere near on the helix") {
  Random random(4, 0);
  const Vector beam{0.1, -0.2, 0.3};
  for (int i = 0; i < 100; ++i) {
    const double phi = random.uniform(-3, 3);
    const double tip = random.uniform(-1, 1);
    const Vector closest = beam + Vector{tip * std::sin(phi), -tip * std::cos(phi), 2};
    Particle particle = pion(random.sign(), closest, 0.5 * Vector{std::cos(phi), std::sin(phi), std::sinh(1.2)});
    const Helix later = Helix::of(particle).after(random.uniform(-30, 30));
    particle = pion(particle.charge, later.position, length(particle.momentum) * later.direction);
    const Perigee found = perigeeOf(particle, beam);
    CHECK(length(Vector{found.phi, found.tip, found.zip} - Vector{phi, tip, 2}) < 1e-9);
    CHECK(std::hypot(found.pt - 0.5, found.eta - 1.2) < 1e-9);
  }
}

TEST_CASE("the navigator finds the modules that a search of all finds") {
  const Navigator navigator(buildDetector(nominalDescription()).geometry);
  Random random(5, 0);
  std::size_t crossings = 0;
  for (int i = 0; i < 100; ++i) {
    const double z = random.gaussian(4);
    const double pt = random.uniform(0.12, 2);
    const Vector momentum = pt * turn({1, 0, std::sinh(-2.5 + 0.05 * i)}, math::sinCos(i));
    const Helix start = Helix::of(pion(random.sign(), {0, 0, z}, momentum));
    std::set<unsigned> modules;
    auto arrival = navigator.fly(start, std::nullopt, 200);
    double path = arrival.path;
    while (arrival.module) {
      modules.insert(*arrival.module);
      CHECK(std::abs(navigator.plane(*arrival.module).heightOf(arrival.helix.position)) < 1e-4);
      arrival = navigator.fly(arrival.helix, arrival.module, 200);
      path += arrival.path;
    }
    CHECK(modules == crossedSlowly(navigator, start, path));
    crossings += modules.size();
  }
  CHECK(crossings > 400);
}

TEST_CASE("scattering in thin slices adds up to Highland's formula") {
  constexpr int kParticles = 20000;
  Random random(6, 0);
  double squares = 0;
  for (int i = 0; i < kParticles; ++i) {
    Particle particle = pion(1, {}, {2, 0, 0});
    for (int slice = 0; slice < 4; ++slice) passMaterial(particle, 0.015, random);
    squares += std::pow(particle.momentum.y / particle.momentum.x, 2);
  }
  const double highland = 0.0136 / 2 * std::sqrt(0.06) * (1 + 0.038 * std::log(0.06));
  CHECK(std::sqrt(squares / kParticles) == Approx(highland).epsilon(0.02));
}

TEST_CASE("a decay keeps momentum, energy and charge") {
  const Species species = GENERATE(kShortKaon, kLambda);
  const Particle parent{species, 0, {}, {0.3, -1, 2}, 0, true, {}};
  Random random(7, 0);
  std::vector<Particle> products;
  while (products.empty()) decay(parent, products, random);
  REQUIRE(products.size() == 2);
  const auto energy = [](const Particle& particle) { return energyOf(particle.species, length(particle.momentum)); };
  CHECK(length(products[0].momentum + products[1].momentum - parent.momentum) < 1e-12);
  CHECK(energy(products[0]) + energy(products[1]) == Approx(energy(parent)).epsilon(1e-12));
  CHECK(products[0].charge * products[1].charge == -1);
}

TEST_CASE("collisions follow the pile-up and the beam spot") {
  const pixel::BeamSpot beam{{0.1F, 0, 3}, 4, 0.002F, 0.002F};
  Random random(8, 0);
  CHECK(collide(beam, 0, random).vertices.size() == 1);
  const std::vector<Vector> vertices = collide(beam, 1000, random).vertices;
  const auto count = static_cast<double>(vertices.size());
  double xSquares = 0;
  double zSquares = 0;
  for (const Vector vertex : vertices) {
    xSquares += std::pow(vertex.x - 0.1, 2);
    zSquares += std::pow(vertex.z - 3, 2);
  }
  CHECK(count == Approx(1000).epsilon(0.15));
  CHECK(std::sqrt(xSquares / count) == Approx(0.002).epsilon(0.1));
  CHECK(std::sqrt(zSquares / count) == Approx(4).epsilon(0.1));
}

TEST_CASE("a fast particle leaves about 22,000 electrons, moved by the Lorentz drift") {
  const pixel::ModuleGeometry module = buildDetector(nominalDescription()).geometry.modules[0];
  Random random(9, 0);
  std::vector<double> charges;
  double moment = 0;
  double total = 0;
  for (int i = 0; i < 2001; ++i) {
    const Crossing crossing{0, 0, random.uniform(-0.7, -0.1), 1, {0, 0, 1}, 1};
    std::vector<Deposit> deposits;
    collectCharge(module, crossing, deposits, random);
    double& charge = charges.emplace_back();
    for (const Deposit& deposit : deposits) {
      charge += deposit.electrons;
      moment += deposit.electrons * ((deposit.row + 0.5 - pixel::RowAxis::kCentre) * module.x.pitch - crossing.x);
    }
    total += charge;
  }
  std::ranges::sort(charges);
  CHECK(charges[1000] == Approx(22500).epsilon(0.1));
  CHECK(charges[1980] > 2 * charges[1000]);
  CHECK(std::abs(module.x.lorentzShift) > 0.005);
  CHECK(moment / total == Approx(-module.x.lorentzShift).epsilon(0.05));
}

}  // namespace hitstream::test
