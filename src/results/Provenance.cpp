#include "results/Provenance.h"

#include <fmt/core.h>
#include <zlib.h>

#include "base/Files.h"
#include "pixel/BeamSpot.h"
#include "pixel/CablingMap.h"
#include "pixel/FedList.h"
#include "pixel/Gains.h"

namespace hitstream::results {

std::string conditionsChecksums(const std::filesystem::path& directory) {
  using namespace pixel;
  std::string lines;
  for (const char* name :
       {FedList::kFileName, CablingMap::kFileName, Gains::kFileName, Geometry::kFileName, BeamSpot::kFileName}) {
    std::error_code ignored;
    if (!std::filesystem::exists(directory / name, ignored)) continue;
    const auto bytes = readFile(directory / name);
    lines += fmt::format("{:08x} {}\n", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()), name);
  }
  return lines;
}

}  // namespace hitstream::results
