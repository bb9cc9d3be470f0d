#pragma once

// Tracks hold hit numbers, and vertices track numbers. A job with two collections of a kind can wire a module to the
// wrong one, so whoever follows those numbers checks here first. A product that states no id is taken on trust.

#include <cstdint>
#include <vector>

#include "hitstream/base/Error.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {

inline void checkLineage(const Tracks& tracks, const Hits& hits) {
  if (tracks.hitsId != nullptr && hits.id != nullptr && tracks.hitsId != hits.id) {
    throw InputError("its tracks were not made from its hits; check the labels of the inputs");
  }
}

inline void checkLineage(const Vertices& vertices, const Tracks& tracks) {
  if (vertices.tracksId != nullptr && tracks.id != nullptr && vertices.tracksId != tracks.id) {
    throw InputError("its vertices were not made from its tracks; check the labels of the inputs");
  }
}

/// The vertex of each track, or -1. Both products must be on the host.
inline std::vector<std::int32_t> vertexOfEachTrack(const Vertices& vertices, const Tracks& tracks) {
  checkLineage(vertices, tracks);
  std::vector<std::int32_t> result(tracks.size(), -1);
  for (const VertexTrack& entry : vertices.tracks) {
    if (entry.vertex >= 0) result.at(entry.track) = entry.vertex;
  }
  return result;
}

}  // namespace hitstream::pixel
