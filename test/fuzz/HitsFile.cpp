// A user's table of hits.

#include "hitstream/phase1/HitsFile.h"

#include <cmath>

#include "fuzz/Fuzz.h"

namespace hitstream::test {
using namespace pixel;

HITSTREAM_FUZZER(input) {
  constexpr AxisResponse kResponse{0.01F, 0, 0, 0, 0.001F, 0.002F, 0.003F};
  static const Geometry kGeometry{
      std::vector(kModules, ModuleGeometry{kResponse, kResponse, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {}, 0.03F, 1, 0})};
  const HitsFile::Detector detector{kGeometry, [](std::uint64_t) { return Vector3{}; }, 100};
  const HitsFile file = HitsFile::parse("hits.csv", std::as_bytes(std::span(input)), detector);
  require(!file.events.empty(), "a table has an event");
  for (const HitsFile::Event& event : file.events) {
    require(!event.hits.empty(), "an event has a hit");
    unsigned lastModule = 0;
    for (const auto& [position, local, shape, charge] : event.hits) {
      require(shape.module >= lastModule && shape.module < kModules, "hits are in the order of their modules");
      require(std::isfinite(position.r + position.z) && std::isfinite(local.x) && std::isfinite(local.y),
              "a hit's position is finite");
      require(local.varianceX > 0 && local.varianceY > 0, "a hit has errors");
      lastModule = shape.module;
    }
  }
}

}  // namespace hitstream::test
