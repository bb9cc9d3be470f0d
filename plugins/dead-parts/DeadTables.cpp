#include "DeadTables.h"

#include <algorithm>
#include <cmath>

namespace hitstream::pixel {

DeadTables::DeadTables(const Detector& detector, const Geometry& geometry, Vector3 beam, const CablingMap& cabling,
                       const FedList& feds)
    : always_(detector.layers.size() * DeadRegions::kWordsPerLayer), patches_(cabling.channels.size()) {
  std::vector<Patch> rocs;
  for (const Layer& layer : detector.layers) {
    extents_.push_back({layer.low - (layer.isDisc() ? 0 : beam.z), DeadRegions::kRings / (layer.high - layer.low)});
    for (const ModuleGeometry& module : std::span(geometry.modules).subspan(layer.firstModule, layer.modules)) {
      for (unsigned roc = 0; roc < kRocsPerModule; ++roc) rocs.push_back(patchOf(layer, module, roc, beam));
    }
  }
  std::vector<bool> isRead(rocs.size());
  for (const unsigned fedId : feds.ids) {
    for (unsigned i = 0; i < kChannelsPerFed; ++i) {
      const unsigned index = channelIndex(fedId - kFirstFed, 1, 1) + i;
      const Channel& channel = cabling.channels[index];
      if (!channel.connected()) continue;
      const RocPlacement place = placeRoc({channel.detectorId}, channel.rocPosition);
      const unsigned roc = channel.module * kRocsPerModule +
                           static_cast<unsigned>(place.firstRow) / kRocRows * kRocsPerSide +
                           static_cast<unsigned>(place.firstColumn) / kRocColumns;
      patches_[index] = rocs[roc];
      if (!channel.masked) isRead[roc] = true;
    }
  }
  for (std::size_t roc = 0; roc < rocs.size(); ++roc) {
    if (!isRead[roc]) rocs[roc].mark(always_.data());
  }
}

Patch DeadTables::patchOf(const Layer& layer, const ModuleGeometry& module, unsigned roc, Vector3 beam) const {
  // In cm, for tracks that bend, or start elsewhere on the beam.
  constexpr float kMargin = 0.1F;
  const unsigned firstRow = roc / kRocsPerSide * kRocRows;
  const unsigned firstColumn = roc % kRocsPerSide * kRocColumns;
  const auto localX = [&](unsigned row) {
    return static_cast<float>(RowAxis::edge(row) - RowAxis::kCentre) * module.x.pitch;
  };
  const auto localY = [&](unsigned column) {
    return static_cast<float>(ColumnAxis::edge(column) - ColumnAxis::kCentre) * module.y.pitch;
  };
  const auto turnsOf = [](float x, float y) { return math::atan2<double>(y, x) / (2 * math::kPi); };
  const double middle = turnsOf(module.centre.x - beam.x, module.centre.y - beam.y);

  std::vector<float> turns;
  std::vector<unsigned> rings;
  for (const float u : {localX(firstRow) - kMargin, localX(firstRow + kRocRows) + kMargin}) {
    for (const float v : {localY(firstColumn) - kMargin, localY(firstColumn + kRocColumns) + kMargin}) {
      const auto along = [&](float Vector3::* axis) {
        return module.centre.*axis + u * module.axisX.*axis + v * module.axisY.*axis - beam.*axis;
      };
      const float x = along(&Vector3::x);
      const float y = along(&Vector3::y);
      const float z = along(&Vector3::z);
      const float r = std::sqrt(x * x + y * y);
      turns.push_back(static_cast<float>(middle + std::remainder(turnsOf(x, y) - middle, 1)));
      rings.push_back(
          extents_.back().ringOf(layer.isDisc() ? r * (layer.position - beam.z) / z : z * layer.position / r));
    }
  }
  const unsigned first = DeadRegions::sectorOf(std::ranges::min(turns));
  const unsigned last = DeadRegions::sectorOf(std::ranges::max(turns));
  const auto byte = [](std::size_t value) { return static_cast<std::uint8_t>(value); };
  return {byte(extents_.size() - 1), byte(first), byte((last - first) % DeadRegions::kSectors + 1),
          byte(std::ranges::min(rings)), byte(std::ranges::max(rings))};
}

}  // namespace hitstream::pixel
