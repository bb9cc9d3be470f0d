#include "hitstream/generator/Conditions.h"

#include <algorithm>

#include "hitstream/generator/ByteWriter.h"
#include "hitstream/generator/Navigator.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream::generator {
namespace {

using pixel::kBarrelLayers;
using pixel::kBarrelModules;
using pixel::kModules;

void writeModule(ByteWriter& writer, const pixel::ModuleGeometry& module, unsigned index, unsigned layer) {
  const bool barrel = layer < kBarrelLayers;
  writer.write(static_cast<std::uint8_t>(barrel), static_cast<std::uint8_t>(module.centre.z > 0),
               static_cast<std::uint16_t>(1 + (barrel ? layer : (layer - kBarrelLayers) % kDisksPerSide)),
               static_cast<std::uint16_t>(index), std::uint16_t{0}, module.detectorId);
  const pixel::AxisResponse& x = module.x;
  const pixel::AxisResponse& y = module.y;
  writer.write(x.lorentzShift, y.lorentzShift, x.lorentzWidth, y.lorentzWidth, x.origin, y.origin, module.originZ);
  writer.write(x.errorLong, x.errorSingle, x.errorBig, y.errorLong, y.errorSingle, y.errorBig);
  writer.write(module.centre, module.axisX, module.axisY, module.axisZ);
}

/// The z of the module of a disk that is nearest to the barrel.
float frontOfDisk(const pixel::Geometry& geometry, unsigned layer) {
  const auto modules = geometry.modules.begin();
  return std::ranges::min_element(modules + geometry.layerStart[layer], modules + geometry.layerStart[layer + 1], {},
                                  [](const pixel::ModuleGeometry& module) { return math::abs(module.centre.z); })
      ->centre.z;
}

void writeLadderSummary(ByteWriter& writer, const pixel::Geometry& geometry) {
  std::array<std::vector<float>, 6> columns;
  for (unsigned first = 0; first < kBarrelModules; first += kModulesPerLadder) {
    const Plane low(geometry.modules[first]);
    const Plane high(geometry.modules[first + kModulesPerLadder - 1]);
    const Vector centre = 0.5 * (low.centre + high.centre);
    const std::array row{centre.z,
                         centre.x,
                         centre.y,
                         transverse(centre),
                         low.centre.z - low.halfLength,
                         high.centre.z + high.halfLength};
    for (std::size_t i = 0; i < row.size(); ++i) columns[i].push_back(static_cast<float>(row[i]));
  }
  for (const auto& column : columns) writer.writeArray(column);
  writer.write(frontOfDisk(geometry, kBarrelLayers), frontOfDisk(geometry, kBarrelLayers + kDisksPerSide));
}

std::string geometryFile(const Conditions& conditions) {
  constexpr unsigned kModulesPerGroup = 16;
  const auto& modules = conditions.geometry.modules;
  ByteWriter writer;
  writer.write(modules.front().thickness, modules.back().thickness, modules.front().x.pitch, modules.front().y.pitch,
               std::uint32_t{kModules});
  for (unsigned i = 0; i < kModules; ++i) writeModule(writer, modules[i], i, conditions.layerOf(i));
  writeLadderSummary(writer, conditions.geometry);
  writer.write(conditions.geometry.layerStart);
  for (unsigned i = 0; i < kModules; i += kModulesPerGroup) {
    writer.write(static_cast<std::uint8_t>(conditions.layerOf(i)));
  }
  return writer.take();
}

std::string cablingFile(const pixel::CablingMap& cabling) {
  constexpr std::size_t kPadding = 124;
  const auto entries = static_cast<std::uint32_t>(cabling.channels.size());
  std::array<std::vector<std::uint32_t>, 6> tables;
  for (auto& table : tables) table.assign(entries, pixel::Channel::kUnconnected);
  std::vector<std::uint8_t> bad(entries, 1);
  std::uint32_t highest = 0;
  // Entries count from 1.
  for (std::uint32_t index = 0; index + 1 < entries; ++index) {
    const pixel::Channel& channel = cabling.channels[index];
    const std::array row{pixel::kFirstFed + index / pixel::kChannelsPerFed,
                         index % pixel::kChannelsPerFed / pixel::kRocsPerLink + 1,
                         index % pixel::kRocsPerLink + 1,
                         channel.detectorId,
                         channel.rocPosition,
                         channel.module};
    for (std::size_t i = 0; i < row.size(); ++i) tables[i][index + 1] = row[i];
    bad[index + 1] = static_cast<std::uint8_t>(channel.masked);
    if (channel.connected()) highest = index + 1;
  }
  ByteWriter writer;
  for (const auto& table : tables) writer.writeArray(table);
  writer.writeArray(bad);
  writer.write(highest);
  writer.pad(kPadding);
  // Every entry is to be unpacked.
  writer.write(entries);
  writer.pad(entries);
  return writer.take();
}

std::string fedFile(const pixel::FedList& feds) {
  ByteWriter writer;
  writer.write(static_cast<std::uint32_t>(feds.ids.size()));
  writer.writeArray(feds.ids);
  return writer.take();
}

std::string gainFile(const pixel::Gains& gains) {
  constexpr std::size_t kStoredModules = 2000;
  constexpr std::uint32_t kPair = sizeof(pixel::GainCodes);
  ByteWriter writer;
  writer.pad(sizeof(std::uint64_t));
  for (const pixel::GainRange& range : gains.modules) {
    writer.write(kPair * range.first, kPair * (range.first + range.perColumn * pixel::kColumns), pixel::kColumns);
  }
  writer.pad((kStoredModules - gains.modules.size()) * 3 * sizeof(std::uint32_t));
  const pixel::GainScale& scale = gains.scale;
  const auto steps = static_cast<float>(kGainSteps);
  writer.write(scale.lowestPedestal, scale.lowestPedestal + steps * scale.pedestalStep, scale.lowestGain,
               scale.lowestGain + steps * scale.gainStep, scale.pedestalStep, scale.gainStep, scale.rowsPerCode,
               kGainSteps, scale.deadCode, scale.noisyCode);
  writer.write(static_cast<std::uint32_t>(kPair * gains.codes.size()));
  writer.writeArray(gains.codes);
  return writer.take();
}

void save(const std::filesystem::path& path, const std::string& bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace

Conditions Conditions::read(const std::filesystem::path& directory) {
  return {pixel::Geometry::read(directory / pixel::Geometry::kFileName),
          pixel::CablingMap::read(directory / pixel::CablingMap::kFileName),
          pixel::FedList::read(directory / pixel::FedList::kFileName),
          pixel::Gains::read(directory / pixel::Gains::kFileName),
          pixel::BeamSpot::read(directory / pixel::BeamSpot::kFileName)};
}

void Conditions::write(const std::filesystem::path& directory) const {
  save(directory / pixel::Geometry::kFileName, geometryFile(*this));
  save(directory / pixel::CablingMap::kFileName, cablingFile(cabling));
  save(directory / pixel::FedList::kFileName, fedFile(feds));
  save(directory / pixel::Gains::kFileName, gainFile(gains));
  save(directory / pixel::BeamSpot::kFileName, beamSpot.bytes());
}

unsigned Conditions::layerOf(unsigned module) const {
  return static_cast<unsigned>(std::ranges::upper_bound(geometry.layerStart, module) - geometry.layerStart.begin()) - 1;
}

}  // namespace hitstream::generator
