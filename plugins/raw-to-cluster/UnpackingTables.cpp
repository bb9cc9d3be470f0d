#include "UnpackingTables.h"

#include <algorithm>

namespace hitstream::pixel {

UnpackingTables::UnpackingTables(const FedList& feds, const CablingMap& cabling, const Gains& gains,
                                 const UnpackingSettings& settings)
    : settings_(settings), scale_(gains.scale) {
  for (const Channel& channel : cabling.channels) {
    ChannelCode code{};
    if (channel.connected()) {
      const DetectorId id{channel.detectorId};
      const RocPlacement placement = placeRoc(id, channel.rocPosition);
      const auto flag = [](unsigned bit, bool set) { return set ? 1U << bit : 0; };
      code.bits = channel.module | static_cast<std::uint32_t>(placement.firstColumn) << ChannelCode::kColumnShift |
                  flag(ChannelCode::kFlippedBit, placement.rowStep < 0) | flag(ChannelCode::kLayer1Bit, id.isLayer1()) |
                  flag(ChannelCode::kConnectedBit, true) |
                  flag(ChannelCode::kLiveBit, !channel.skipped && !(channel.masked && settings.skipBadRocs));
    }
    channels_.push_back(code);
    detectorIds_.push_back(channel.connected() ? channel.detectorId : WordError::kNoDetector);
  }

  scale_.rowsPerCode = std::min(scale_.rowsPerCode, kRows);
  for (unsigned module = 0; module < kModules; ++module) {
    for (unsigned column = 0; column < kColumns; ++column) {
      for (unsigned row = 0; row < kRows; row += scale_.rowsPerCode) gains_.push_back(gains.at(module, row, column));
    }
  }
  findUnits(feds);
}

void UnpackingTables::findUnits(const FedList& feds) {
  const auto forEachModule = [&](unsigned position, auto f) {
    for (unsigned i = 0; i < kChannelsPerFed; ++i) {
      const ChannelCode channel = channels_[channelIndex(feds.ids[position] - kFirstFed, 1, 1) + i];
      if (channel.live()) f(channel.module());
    }
  };
  std::vector<unsigned> lastFed(kModules, 0);
  for (unsigned position = 0; position < feds.ids.size(); ++position) {
    forEachModule(position, [&](unsigned module) { lastFed[module] = position; });
  }
  unsigned reach = 0;
  for (unsigned position = 0; position < feds.ids.size(); ++position) {
    forEachModule(position, [&](unsigned module) { reach = std::max(reach, lastFed[module]); });
    if (reach <= position) unitEnds_.push_back(position + 1);
  }
}

Unpacker UnpackingTables::view() const {
  const std::uint32_t rows = scale_.rowsPerCode;
  return {viewOf(channels_),
          viewOf(detectorIds_),
          viewOf(gains_),
          scale_,
          (kRows + rows - 1) / rows,
          ((1U << Unpacker::kReciprocalBits) + rows - 1) / rows,
          settings_.calibration,
          settings_.recordErrors,
          settings_.recordFillers,
          settings_.countOnce};
}

}  // namespace hitstream::pixel
