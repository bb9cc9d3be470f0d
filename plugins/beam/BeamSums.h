#pragma once

// A track from the point (x, y) has tip = x sin(phi) - y cos(phi), so the beam's line is a linear fit. Lengths are in
// cm, from the beam that the job was told of.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>

#include "SampleTracks.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::pixel {

struct Estimate {
  /// Whether it is further from 0 than both its error and `harmless` allow.
  bool exceeds(double harmless) const {
    constexpr double kSignificance = 5;
    return std::abs(value) > std::max(harmless, kSignificance * error);
  }

  double value;
  double error;
};

struct FittedBeam {
  /// The tracks of one jet, or of one decay, can point anywhere.
  static constexpr double kFewestCollisions = 3;

  /// The mean of those that the job was told of.
  BeamSpot told;
  /// From that.
  Estimate x, y, z, slopeX, slopeY;
  Estimate length;
  std::uint64_t tracks;
  /// About how many gave those tracks.
  double collisions;

  /// Its widths are those that were told.
  BeamSpot spot() const;
};

/// The sums of that fit. They are in fixed point, so that their order does not matter.
class BeamSums {
 public:
  /// Adds the tracks of one event that agree on a line, unless they are few.
  void add(std::span<const BeamTrack> sample, const BeamSpot& told);
  void operator+=(const BeamSums& other);

  /// Nothing without tracks.
  std::optional<FittedBeam> fit() const;
  /// Whether the tracks of most events agree on no line, as when the beam is beyond the finder's reach.
  bool disagree() const { return dissent_ >= kLeastDissent; }
  /// Whether more events than chance allows show, each by itself, a beam to the side of the one that was told.
  bool wanders() const { return astray_ >= kLeastDissent && astray_ * kEventsForOneAstray >= events_; }
  std::uint64_t astray() const { return static_cast<std::uint64_t>(astray_); }

 private:
  __extension__ using FixedPoint = __int128;
  static constexpr std::size_t kSums = 34;
  static constexpr FixedPoint kLeastDissent = 3;
  static constexpr FixedPoint kEventsForOneAstray = 100;

  std::array<FixedPoint, kSums> sums_{};
  /// The events whose tracks agree on no line, less the others.
  FixedPoint dissent_ = 0;
  FixedPoint events_ = 0;
  FixedPoint astray_ = 0;
};

}  // namespace hitstream::pixel
