#include "results/Provenance.h"

#include <fmt/core.h>
#include <zlib.h>

#include <set>

#include "base/Files.h"
#include "pixel/BeamSpot.h"
#include "pixel/CablingMap.h"
#include "pixel/FedList.h"
#include "pixel/Gains.h"

namespace hitstream::results {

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
      const auto bytes = readFile(file);
      lines += fmt::format("{:08x} {}\n", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()), name);
    }
  }
  return lines;
}

}  // namespace hitstream::results
