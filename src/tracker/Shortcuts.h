#pragma once

#include <cstdint>

namespace hitstream::pixel {

/// Where the general track finder has bounded its work in an event.
struct Shortcuts {
  /// Rows of a search window that were left out for holding too many hits.
  std::uint32_t crowdedWindows;
  /// Windows for a seed's outer hit that were narrowed to stiffer tracks, since the hits there were crowded.
  std::uint32_t narrowedWindows;
  /// Seeds that were not followed, since their middle hit had better ones.
  std::uint32_t droppedSeeds;
  /// Tracks that have as many hits as one can, and may lack further overlaps.
  std::uint32_t fullTracks;
};

}  // namespace hitstream::pixel
