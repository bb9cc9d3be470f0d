// The files of a data directory that a fuzzer can make up whole. The first byte says which.

#include <algorithm>
#include <cmath>

#include "fuzz/Fuzz.h"
#include "hitstream/phase1/Alignment.h"
#include "hitstream/phase1/ExpectedCounts.h"
#include "hitstream/phase1/FedFormat.h"
#include "hitstream/phase1/FedList.h"
#include "hitstream/phase1/Skim.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::test {
using namespace pixel;

HITSTREAM_FUZZER(input) {
  const unsigned file = take<std::uint8_t>(input) % 5;
  if (file == 0) {
    const auto [x, y, z] = BeamSpot::read(scratchFile(BeamSpot::kFileName, input)).position;
    require(std::isfinite(x * x + y * y + z * z), "the beam is at a finite distance");
  } else if (file == 1) {
    const std::vector<unsigned> ids = FedList::read(scratchFile(FedList::kFileName, input)).ids;
    for (const unsigned id : ids) {
      require(id - kFirstFed < kFeds && std::ranges::count(ids, id) == 1, "each FED is a pixel FED, listed once");
    }
  } else if (file == 3) {
    Geometry geometry;
    ModuleGeometry placed{};
    placed.axisX.y = placed.axisY.z = placed.axisZ.x = 1;
    placed.centre.x = 3;
    placed.originZ = -3;
    geometry.modules.assign(kModules, placed);
    geometry.layerStart.back() = kModules;
    align(geometry, scratchFile("alignment.csv", input));
    for (const ModuleGeometry& module : geometry.modules) {
      const auto [x, y, z] = module.axisZ;
      require(std::abs(x * x + y * y + z * z - 1) < 1e-5 && std::abs(module.centre.x - 3) < 3,
              "a module moves rigidly, and not far");
    }
  } else if (file == 4) {
    SkimList list;
    list.read(scratchFile("raw.bin.events", input));
    for (std::uint64_t position = 0; position < list.rows().size(); ++position) {
      require(list.positionOf(list.numberAt(position)) == position, "each event of a skim is found by its number");
    }
  } else {
    const auto events = take<std::uint8_t>(input);
    for (const char* name : {"digicluster.bin", "tracks.bin", "vertices.bin"}) {
      const auto size = take<std::uint8_t>(input);
      scratchFile(name, input.substr(0, size));
    }
    const auto counts = readExpectedCounts(scratchDirectory(), events == 0 ? std::nullopt : std::optional(events));
    require(events == 0 || counts.size() == events, "every event has its counts");
  }
}

}  // namespace hitstream::test
