#include "pixel/BeamSpot.h"

#include <cmath>

#include "base/ByteReader.h"
#include "base/Files.h"

namespace hitstream::pixel {

BeamSpot BeamSpot::read(const std::filesystem::path& path) {
  constexpr std::size_t kOpticsBytes = 5 * sizeof(float);
  const auto bytes = readFile(path);
  ByteReader reader(path.string(), bytes);
  const auto spot = reader.read<BeamSpot>("the position and size");
  reader.take(kOpticsBytes, "the description of the optics");
  for (const float value : {spot.position.x, spot.position.y, spot.position.z}) {
    if (!std::isfinite(value)) reader.fail("the position is not finite");
  }
  return spot;
}

}  // namespace hitstream::pixel
