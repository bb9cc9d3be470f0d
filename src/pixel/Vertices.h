#pragma once

#include <cstdint>
#include <vector>

#include "kernel/Views.h"

namespace hitstream::pixel {

struct Vertex {
  float z;       ///< cm, relative to the beam spot
  float weight;  ///< 1/cm^2
  float chi2;
  std::int32_t ndof;  ///< its tracks, less one
  float sumPt2;       ///< GeV^2
};

/// What became of a track that was selected for vertex finding.
struct alignas(8) VertexTrack {
  static constexpr std::int32_t kNoise = -1;
  static constexpr std::int32_t kOutlier = -2;

  std::uint32_t track;
  std::int32_t vertex;  ///< its number, kNoise or kOutlier
};

struct Vertices {
  List<Vertex> vertices;
  /// Vertex numbers by ascending sumPt2: the primary vertex is last.
  List<std::uint32_t> bySumPt2;
  /// In track order.
  List<VertexTrack> tracks;

  HS_INLINE std::uint32_t size() const { return vertices.size(); }

  template <class F>
  void visit(F&& f) {
    f(vertices);
    f(bySumPt2);
    f(tracks);
  }
};

/// The vertex of each of an event's `trackCount` tracks, or -1. `vertices` must be on the host.
inline std::vector<std::int32_t> vertexOfEachTrack(const Vertices& vertices, std::uint32_t trackCount) {
  std::vector<std::int32_t> result(trackCount, -1);
  for (const VertexTrack& entry : vertices.tracks) {
    if (entry.vertex >= 0) result[entry.track] = entry.vertex;
  }
  return result;
}

}  // namespace hitstream::pixel
