#include "hitstream/phase1/Geometry.h"

#include <fmt/ranges.h>

#include <cmath>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Files.h"

namespace hitstream::pixel {
namespace {

/// The file ends with a byte for each so many modules. Nothing uses them, but a file without them was cut short.
constexpr std::size_t kModulesPerLayerEntry = 16;

constexpr std::array<std::uint32_t, kLayers + 1> kPhase1LayerStart{
    0, kLayer1Modules, 320, 672, kBarrelModules, 1296, 1408, 1520, 1632, 1744, kModules};

struct StoredLadders {
  std::array<float, kLadders> z, x, y, radius, lowestZ, highestZ;
  float positiveDiskZ, negativeDiskZ;
};

struct StoredSensor {
  float barrelThickness, forwardThickness, pitchX, pitchY;
};

struct StoredNumbers {
  float shiftX, shiftY, widthX, widthY;
  Vector3 origin;
  std::array<float, 3> errorX, errorY;
  Vector3 centre, axisX, axisY, axisZ;
};

struct StoredModule {
  std::uint8_t barrel, positiveZ;
  std::uint16_t layer, index, padding;
  std::uint32_t detectorId;
  StoredNumbers numbers;
};
static_assert(sizeof(StoredModule) == 112);

ModuleGeometry convert(const StoredSensor& sensor, const StoredModule& stored) {
  const StoredNumbers& n = stored.numbers;
  return {{sensor.pitchX, n.shiftX, n.widthX, n.origin.x, n.errorX[0], n.errorX[1], n.errorX[2]},
          {sensor.pitchY, n.shiftY, n.widthY, n.origin.y, n.errorY[0], n.errorY[1], n.errorY[2]},
          n.axisX,
          n.axisY,
          n.axisZ,
          n.centre,
          stored.barrel != 0 ? sensor.barrelThickness : sensor.forwardThickness,
          n.origin.z,
          stored.detectorId};
}

/// No length in a pixel detector comes near this, in cm. The limit keeps squares and products finite.
bool plausible(float value) { return std::abs(value) < 1e4F; }

}  // namespace

Geometry Geometry::read(const std::filesystem::path& path) {
  const auto bytes = readFile(path);
  ByteReader reader(path.string(), bytes);
  const auto sensor = reader.read<StoredSensor>("the sensor description");
  const auto count = reader.read<std::uint32_t>("the number of modules");
  if (count != kModules) reader.fail(fmt::format("it describes {} modules, but the detector has {}", count, kModules));
  for (const float length : {sensor.barrelThickness, sensor.forwardThickness, sensor.pitchX, sensor.pitchY}) {
    if (!plausible(length) || length <= 0) reader.fail(fmt::format("a sensor's thickness or pitch is {}", length));
  }

  Geometry geometry;
  for (const StoredModule& stored : reader.readArray<StoredModule>(count, "the module records")) {
    const std::size_t module = geometry.modules.size();
    for (const float value : std::bit_cast<std::array<float, sizeof(StoredNumbers) / sizeof(float)>>(stored.numbers)) {
      if (!plausible(value)) reader.fail(fmt::format("module {}: its record holds the number {}", module, value));
    }
    if (stored.numbers.origin.z == 0) reader.fail(fmt::format("module {}: its plane contains the origin", module));
    geometry.modules.push_back(convert(sensor, stored));
  }
  const auto ladders = reader.read<StoredLadders>("the ladder summary");
  for (const float value : std::bit_cast<std::array<float, sizeof(ladders) / sizeof(float)>>(ladders)) {
    if (!plausible(value)) reader.fail(fmt::format("the ladder summary holds the number {}", value));
  }
  for (unsigned i = 0; i < kLadders; ++i) {
    geometry.ladders[i] = {{ladders.x[i], ladders.y[i], ladders.z[i]}, ladders.lowestZ[i], ladders.highestZ[i]};
  }
  geometry.positiveDiskZ = ladders.positiveDiskZ;
  geometry.negativeDiskZ = ladders.negativeDiskZ;
  geometry.layerStart = reader.read<decltype(geometry.layerStart)>("the table of layers");
  if (geometry.layerStart != kPhase1LayerStart) {
    reader.fail(fmt::format("the table of layers is {}, but the cuts hold only for the Phase-1 detector's {}",
                            geometry.layerStart, kPhase1LayerStart));
  }
  reader.take(kModules / kModulesPerLayerEntry, "the table of the modules' layers");
  return geometry;
}

}  // namespace hitstream::pixel
