#include "hitstream/tracker/BeamSpot.h"

#include <fmt/format.h>

#include <cmath>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Files.h"

namespace hitstream::pixel {

constexpr std::size_t kOpticsBytes = 3 * sizeof(float);

std::string BeamSpot::bytes() const {
  return std::string(reinterpret_cast<const char*>(this), sizeof(BeamSpot)) + std::string(kOpticsBytes, '\0');
}

BeamSpot BeamSpot::read(const std::filesystem::path& path) {
  // In cm. The limit keeps the squares of the hits' coordinates finite.
  constexpr float kFarthest = 1e4F;
  const auto bytes = readFile(path);
  ByteReader reader(path.string(), bytes);
  const auto spot = reader.read<BeamSpot>("the position and size");
  reader.take(kOpticsBytes, "the description of the optics");
  for (const float value : {spot.position.x, spot.position.y, spot.position.z}) {
    const bool plausible = std::abs(value) < kFarthest;
    if (!plausible) reader.fail(fmt::format("the position holds the number {}", value));
  }
  return spot;
}

}  // namespace hitstream::pixel
