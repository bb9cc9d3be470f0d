#pragma once

// Ideal tracks from the beam, which show what follows what in a detector.

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "plan/Plan.h"

namespace hitstream::pixel::general {

/// The part of a probe that lies in a layer.
struct Passage {
  struct Face {
    float r;
    float slope;  ///< z / r
  };

  unsigned layer;
  float path;
  /// Whether it is within the layer's extent all the way, or could slip past the edge.
  bool sure;
  std::array<Face, 2> faces;
};

struct ProbeRange {
  float maxCurvature;
  float minZ;
  float maxZ;
  float minEta;
  float maxEta;
};

/// The step in pseudorapidity between probes.
inline constexpr float kProbeStep = 0.02F;

/// Calls use(slope, passages) for a dense set of probes. The passages are in the order of the probe's path.
void forEachProbe(std::span<const Surface> surfaces, const ProbeRange& range,
                  const std::function<void(float, std::span<const Passage>)>& use);

}  // namespace hitstream::pixel::general
