#pragma once

#include <cstdint>

#include "hitstream/base/Table.h"
#include "hitstream/kernel/Views.h"

namespace hitstream::pixel {

/// Every hit of every track, where an Ntuplet holds only the first.
struct TrackHits {
  static constexpr unsigned kMaxPerTrack = 32;

  /// For each track, where its hits end in `hits`.
  List<std::uint32_t> ends;
  /// Hit numbers, track by track, each from the inside outwards.
  List<std::uint32_t> hits;
  /// Of the tracks, and of the hits; see Lineage.h.
  const void* tracksId = nullptr;
  const void* hitsId = nullptr;

  HS_INLINE std::uint32_t begin(std::uint32_t track) const { return track == 0 ? 0 : ends[track - 1]; }
  HS_INLINE std::uint32_t end(std::uint32_t track) const { return ends[track]; }

  /// A row for each hit of each track.
  HS_INLINE std::uint32_t size() const { return hits.size(); }
  static void columns(Columns<TrackHits>& columns);

  template <class F>
  void visit(F&& f) {
    f(ends);
    f(hits);
  }
};

}  // namespace hitstream::pixel
