#pragma once

namespace hitstream::pixel::general {

/// A range of azimuth in turns, and one of z / r.
struct Window {
  float lowestTurn;
  float highestTurn;
  float lowestSlope;
  float highestSlope;
};

/// What is read of each hit in a window.
struct alignas(16) Spot {
  static constexpr float kTaken = -1;

  float x;
  float y;
  float z;
  /// See Point; or kTaken, once the hit is on a track.
  float size;
};

/// The misfit of a hit that does not match.
inline constexpr float kNoMatch = 1e9F;

}  // namespace hitstream::pixel::general
