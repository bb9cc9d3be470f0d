#include "hitstream/phase1/CablingMap.h"

#include <fmt/format.h>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Files.h"

namespace hitstream::pixel {

CablingMap CablingMap::read(const std::filesystem::path& path) {
  constexpr std::size_t kEntries = std::size_t{kFeds} * kChannelsPerFed;
  constexpr std::size_t kPaddedCount = 128;
  const auto bytes = readFile(path);
  ByteReader reader(path.string(), bytes);
  reader.take(3 * kEntries * sizeof(std::uint32_t), "the tables of FEDs, links and ROC numbers");
  const auto detectorIds = reader.readArray<std::uint32_t>(kEntries, "the table of detector ids");
  const auto positions = reader.readArray<std::uint32_t>(kEntries, "the table of ROC positions");
  const auto modules = reader.readArray<std::uint32_t>(kEntries, "the table of module indices");
  const auto bad = reader.readArray<std::uint8_t>(kEntries, "the table of bad ROCs");
  reader.take(kPaddedCount, "the number of entries");
  const auto skipCount = reader.read<std::uint32_t>("the length of the table of entries to skip");
  const auto skip = reader.readArray<std::uint8_t>(skipCount, "the table of entries to skip");

  // The file's entries count from 1, so it has no place for the last channel.
  CablingMap map;
  for (std::size_t entry = 1; entry < kEntries; ++entry) {
    Channel& channel = map.channels[entry - 1];
    const bool skipped = entry < skip.size() && skip[entry] != 0;
    channel = {detectorIds[entry], modules[entry], positions[entry], bad[entry] != 0 || skipped, skipped};
    if (!channel.connected()) continue;
    if (channel.module >= kModules) {
      reader.fail(fmt::format("entry {}: the module index {} is not below {}", entry, channel.module, kModules));
    }
    if (channel.rocPosition >= kRocsPerModule) {
      reader.fail(
          fmt::format("entry {}: the ROC position {} is not below {}", entry, channel.rocPosition, kRocsPerModule));
    }
  }
  return map;
}

}  // namespace hitstream::pixel
