#include "results/Provenance.h"

#include <fmt/core.h>
#include <zlib.h>

#include <set>
#include <sstream>

#include "base/Files.h"
#include "base/Version.h"
#include "pixel/BeamSpot.h"
#include "pixel/CablingMap.h"
#include "pixel/FedList.h"
#include "pixel/Gains.h"

namespace hitstream::results {

Provenance Provenance::of(const std::string& job, const std::string& data, const std::string& conditionsFiles) {
  if (data.empty()) return {version(), job};
  std::vector<std::filesystem::path> read;
  std::istringstream lines(conditionsFiles);
  for (std::string line; std::getline(lines, line);) read.emplace_back(line);
  return {version(), job, std::filesystem::weakly_canonical(std::filesystem::absolute(data)),
          conditionsChecksums(data, read)};
}

std::string checksumOf(std::span<const std::byte> bytes) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string conditionsChecksums(const std::filesystem::path& directory,
                                const std::vector<std::filesystem::path>& read) {
  using namespace pixel;
  std::string lines;
  for (const char* name :
       {FedList::kFileName, CablingMap::kFileName, Gains::kFileName, Geometry::kFileName, BeamSpot::kFileName}) {
    std::set<std::filesystem::path> files;
    for (const std::filesystem::path& file : read) {
      if (file.filename() == name) files.insert(file);
    }
    if (files.empty()) files.insert(directory / name);
    for (const std::filesystem::path& file : files) {
      std::error_code ignored;
      if (!std::filesystem::exists(file, ignored)) continue;
      lines += fmt::format("{} {}\n", checksumOf(readFile(file)), name);
    }
  }
  return lines;
}

}  // namespace hitstream::results
