#pragma once

#include <cstdint>

#include "hitstream/base/Table.h"
#include "hitstream/kernel/Views.h"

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
  /// Of the tracks that those refer to; see Lineage.h.
  const void* tracksId = nullptr;

  HS_INLINE std::uint32_t size() const { return vertices.size(); }

  /// Enters vertex v of `count` in bySumPt2.
  HS_INLINE void rank(std::uint32_t v, std::uint32_t count) const {
    const float own = vertices[v].sumPt2;
    std::uint32_t place = 0;
    for (std::uint32_t other = 0; other < count; ++other) {
      const float theirs = vertices[other].sumPt2;
      place += theirs < own || (theirs == own && other < v) ? 1 : 0;
    }
    bySumPt2[place] = v;
  }

  static void columns(Columns<Vertices>& columns);

  template <class F>
  void visit(F&& f) {
    f(vertices);
    f(bySumPt2);
    f(tracks);
  }
};

}  // namespace hitstream::pixel
