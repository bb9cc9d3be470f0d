// The map of dead cells, against where the particles of generated events cross the sensors.

#include <algorithm>
#include <cmath>

#include "DeadTables.h"
#include "hitstream/generator/EventGenerator.h"
#include "hitstream/generator/NominalDetector.h"
#include "hitstream/kernel/Team.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {
using namespace pixel;

const generator::Conditions& nominal() {
  static const generator::Conditions kConditions = generator::buildDetector(generator::nominalDescription());
  return kConditions;
}

const Detector& page() {
  static const Detector kPage = Detector::read(Detector::locate("phase1"));
  return kPage;
}

DeadTables tablesOf(const CablingMap& cabling, Vector3 beam = {}) {
  return {page(), nominal().geometry, beam, cabling, nominal().feds};
}

std::vector<std::uint32_t> cellsOf(const DeadTables& tables) {
  const Span<const std::uint32_t> cells = tables.view().always;
  return {cells.begin(), cells.end()};
}

TEST_CASE("A sound detector has no dead cell") { CHECK(std::ranges::max(cellsOf(tablesOf(nominal().cabling))) == 0); }

TEST_CASE("Tracks through dead modules meet dead cells, and few others do") {
  const auto isDead = [](unsigned module) { return module % 29 == 3; };
  generator::Conditions conditions = nominal();
  const Vector3 beam = conditions.beamSpot.position = {0.3F, -0.2F, 1};
  CablingMap cabling = conditions.cabling;
  for (Channel& channel : cabling.channels) channel.masked = isDead(channel.module);
  const DeadTables tables = tablesOf(cabling, beam);
  const DeadRegions regions{tables.view().extents, tables.view().always};

  // By whether the module is dead, and then whether the cell is.
  std::array<std::array<double, 2>, 2> counts{};
  const generator::Event event = generator::EventGenerator(conditions).simulate(1, 1, 50);
  for (const auto& [crossing, pixels] : event.crossings) {
    const generator::Particle& particle = event.particles[crossing.particle];
    if (!particle.primary || std::hypot(particle.momentum.x, particle.momentum.y) < 0.5) continue;
    const ModuleGeometry& module = conditions.geometry.modules[crossing.module];
    const auto along = [&](float Vector3::* axis) {
      return module.centre.*axis + crossing.x * module.axisX.*axis + crossing.y * module.axisY.*axis - beam.*axis;
    };
    const double x = along(&Vector3::x);
    const double y = along(&Vector3::y);
    const double r = std::hypot(x, y);
    const double origin = particle.position.z - beam.z;
    const double slope = (along(&Vector3::z) - origin) / r;
    const unsigned index = conditions.layerOf(crossing.module);
    const Layer& layer = page().layers[index];
    const double place = layer.isDisc() ? (layer.position - beam.z - origin) / slope : origin + slope * layer.position;
    const auto turns = static_cast<float>(std::atan2(y, x) / (2 * math::kPi));
    ++counts.at(isDead(crossing.module)).at(regions.isDead(index, turns, static_cast<float>(place)));
  }
  REQUIRE(counts[1][1] > 50);
  CHECK(counts[1][0] < 0.03 * counts[1][1]);
  CHECK(counts[0][1] < 0.06 * counts[0][0]);
}

TEST_CASE("A link that sends error 25 is as dead as its bad chips would be") {
  const unsigned fedId = nominal().feds.ids.back();
  constexpr unsigned kLink = 2;
  CablingMap cabling = nominal().cabling;
  for (unsigned roc = 1; roc <= kRocsPerLink; ++roc) {
    cabling.channels[channelIndex(fedId - kFirstFed, kLink, roc)].masked = true;
  }
  const auto error = [&](unsigned link, ErrorType type) {
    return WordError{0, link << 26, WordError::kNoDetector, static_cast<std::uint16_t>(fedId), type};
  };
  std::vector errors{error(kLink, ErrorType::InvalidRoc), error(9, ErrorType::Timeout), error(0, ErrorType::InvalidRoc),
                     error(63, ErrorType::InvalidRoc)};
  auto size = static_cast<std::uint32_t>(errors.size());
  const DeadTables sound = tablesOf(nominal().cabling);
  std::vector<std::uint32_t> cells(sound.view().always.size(), ~0U);
  MarkStuckLinks{sound.view().always,
                 sound.view().patches,
                 {errors.data(), &size, size},
                 {cells.data(), sound.view().always.size()}}
      .run(HostTeam{});
  CHECK(std::ranges::max(cells) != 0);
  CHECK(cells == cellsOf(tablesOf(cabling)));
}

}  // namespace
}  // namespace hitstream::test
