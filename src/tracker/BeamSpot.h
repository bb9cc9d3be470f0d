#pragma once

#include <filesystem>
#include <string>

#include "hitstream/tracker/Vector3.h"

namespace hitstream::pixel {

/// The luminous region, in cm. Hits, tracks and vertices are given relative to centreAt() their z.
struct BeamSpot {
  static constexpr const char* kFileName = "beamspot.bin";
  static BeamSpot read(const std::filesystem::path& path);
  /// The contents of such a file.
  std::string bytes() const;

  static constexpr float kSteepest = 0.1F;

  /// In the frame of the detector; `z` counts from the position.
  Vector3 centreAt(float z) const { return {position.x + slopeX * z, position.y + slopeY * z, position.z}; }

  Vector3 position;
  float sigmaZ;
  float widthX;
  float widthY;
  /// Against z.
  float slopeX = 0;
  float slopeY = 0;
};

}  // namespace hitstream::pixel
