#pragma once

#include <filesystem>

#include "hitstream/tracker/Vector3.h"

namespace hitstream::pixel {

/// The luminous region, in cm. Hits, tracks and vertices are given relative to its position.
struct BeamSpot {
  static constexpr const char* kFileName = "beamspot.bin";
  static BeamSpot read(const std::filesystem::path& path);

  Vector3 position;
  float sigmaZ;
  float widthX;
  float widthY;
};

}  // namespace hitstream::pixel
