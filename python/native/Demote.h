#pragma once

#include "ForEach.h"
#include "hitstream/tracker/Tracks.h"

namespace hitstream::python {

/// Copies the statuses of tracks, and makes some of them bad.
struct Demote {
  static constexpr const char* kName = "Demote";

  List<pixel::TrackStatus> before;
  /// Ascending.
  Span<const std::uint32_t> rejected;
  List<pixel::TrackStatus> after;

  HS_INLINE std::size_t size() const { return before.size(); }
  HS_INLINE void operator()(std::uint32_t track) const {
    const std::uint32_t place = firstNot(rejected.size(), [&](std::uint32_t i) { return rejected[i] < track; });
    const bool isRejected = place < rejected.size() && rejected[place] == track;
    after[track] = isRejected ? pixel::TrackStatus(pixel::Quality::Bad, before[track].fit()) : before[track];
  }
};

}  // namespace hitstream::python
