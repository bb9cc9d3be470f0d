#pragma once

#include "hitstream/phase1/Topology.h"
#include "hitstream/tracker/Detector.h"

namespace hitstream::pixel {

/// The shipped page of this detector.
inline constexpr const char* kPhase1Page = "phase1";

/// Whether a page can describe the hits of raw data.
inline bool hasPhase1Modules(const Detector& detector) {
  std::uint32_t next = 0;
  for (const Layer& layer : detector.layers) {
    if (layer.firstModule != next) return false;
    next += layer.modules;
  }
  return next == kModules && detector.layers.size() == kLayers;
}

}  // namespace hitstream::pixel
