#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "hitstream/phase1/FedFormat.h"

namespace hitstream::pixel {

/// What one readout channel (FED, link, ROC number) is wired to.
struct Channel {
  /// The detector id and module index of a channel with no ROC.
  static constexpr std::uint32_t kUnconnected = 9999;

  std::uint32_t detectorId = kUnconnected;
  std::uint32_t module = kUnconnected;
  std::uint32_t rocPosition = 0;
  /// A bad ROC, or one that is not to be unpacked.
  bool masked = false;
  /// Not to be unpacked, even by a job that accepts bad ROCs.
  bool skipped = false;

  bool connected() const { return module != kUnconnected && detectorId != kUnconnected; }
};

struct CablingMap {
  static constexpr const char* kFileName = "cablingMap.bin";
  static CablingMap read(const std::filesystem::path& path);

  /// By channelIndex().
  std::vector<Channel> channels = std::vector<Channel>(std::size_t{kFeds} * kChannelsPerFed);
};

}  // namespace hitstream::pixel
