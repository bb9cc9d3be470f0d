#pragma once

// Everything that the kernels know of a detector and of what is wanted. Lengths are in cm, relative to the beam spot.

#include <cstdint>
#include <vector>

#include "hitstream/kernel/Views.h"
#include "hitstream/tracker/Detector.h"
#include "model/ClusterSize.h"
#include "model/Rough.h"

namespace hitstream::pixel::general {

/// The tracks that a job asks for.
struct Wanted {
  float minPt;  ///< GeV
  float maxTip;
  float minEta;
  float maxEta;
  /// The range runs upwards from minPhi, through pi if need be.
  float minPhi;
  float maxPhi;
  float minZ;
  float maxZ;
  /// How many of them are expected not to come from the beam.
  float displacedShare = 0.06F;
};

/// A layer is cut into this many rings of equal height, each with its own field, density of hits and links.
inline constexpr unsigned kZoneBits = 5;
inline constexpr unsigned kZones = 1U << kZoneBits;

/// A layer. They are numbered in the order in which tracks cross them.
struct alignas(16) Surface {
  float position;
  float halfThickness;
  float low;
  float high;

  float lowestHeight;
  /// The inverse of its range of heights.
  float perHeight;
  /// Of a hit without errors of its own.
  float variancePhi;
  float varianceAlong;

  /// The variance of the angle by which it scatters a fast particle of 1 GeV at normal incidence.
  float scattering;
  float inefficiency;
  float depthInPixels;
  float widthInPixels;
  /// Its place in Hits::layerStart.
  std::uint32_t source;
  /// 1 for a disc, 0 for a cylinder.
  float disc;

  /// Which of `parts` equal ranges of height a slope z / r falls in.
  HS_INLINE std::int32_t partOf(float slope, float parts) const {
    return static_cast<std::int32_t>(clamp((heightOf(slope) - lowestHeight) * perHeight * parts, 0, parts - 1));
  }
};

struct alignas(8) Zone {
  /// The curvature of a track with charge / pT = 1 / GeV; positive to the left.
  float bend;
  /// In azimuth times slope.
  float area;
};

/// Where the other two hits of a seed can be, given the zone of its middle one.
struct alignas(16) Link {
  /// The range of the outer hit's slope less the middle one's, over 1 + |the middle one's|.
  float lowestStep;
  float highestStep;
  /// The largest difference in azimuth between those two, in turns.
  float swing;
  /// Scales Pass::mostOuterHits.
  float worth;
  /// Of the layers that its seeds surely pass without a hit.
  float odds;
  std::uint32_t outer;
  std::uint32_t inner;
};

inline constexpr unsigned kMostSeeds = 2;

/// One search among the hits that earlier ones have left.
struct Pass {
  float maxCurvature;
  float maxTip;
  float minZ;
  float maxZ;
  /// The middle and half the width of the range of azimuth at the beam, in turns.
  float centre;
  float halfWidth;
  /// The least odds of a seed, and the least score of a track.
  float seedOdds;
  float trackScore;
  std::uint32_t minLayers;
  /// Where a middle hit expects more outer ones, it looks only for stiffer tracks, down to that share of the curvature.
  float mostOuterHits;
  float leastShare;
  /// 1 if the clusters of a pair must fit its slope, else 0.
  float cutsClusters;
  /// Of the clusters of a pair.
  Width widest;
  /// For each middle hit, up to kMostSeeds.
  std::uint32_t seeds;
  /// Of its first zone in Plan::linkStart.
  std::uint32_t firstZone;
};

/// Tracks are classed by their slope, and each class has a road: the layers that it may cross.
inline constexpr unsigned kRoads = 128;

HS_INLINE std::uint32_t roadOf(float slope) {
  constexpr float kRoadsPerHeight = 8;
  return static_cast<std::uint32_t>(clamp(heightOf(slope) * kRoadsPerHeight + 0.5F * kRoads, 0, kRoads - 1));
}

struct Beam {
  float widthVariance;
  float length;
  float bend;
  /// The range of the field, as a share of its largest value.
  float fieldSpread;
  /// The typical distance from it of a track that comes from a decay.
  float decayTip;
  /// The share of such tracks.
  float decayShare;
};

struct Plan {
  /// A minPt of 0 is the detector's.
  Plan(const Detector& detector, const BeamSpot& spot, const Wanted& asked);

  struct View {
    Span<const Surface> surfaces;
    Span<const Zone> zones;
    Span<const std::uint32_t> linkStart;
    Span<const Link> links;
    Span<const std::uint32_t> roadStart;
    Span<const std::uint8_t> roads;
    Beam beam;

    template <class F>
    void visit(F&& f) {
      f(surfaces);
      f(zones);
      f(linkStart);
      f(links);
      f(roadStart);
      f(roads);
    }
  };

  View view() const {
    return {viewOf(surfaces), viewOf(zones), viewOf(linkStart), viewOf(links), viewOf(roadStart), viewOf(roads), beam};
  }

  Wanted wanted;
  std::vector<Surface> surfaces;
  /// Layer by layer.
  std::vector<Zone> zones;
  std::vector<Pass> passes;
  /// Pass by pass and zone by zone, then the number of links.
  std::vector<std::uint32_t> linkStart;
  std::vector<Link> links;
  std::vector<std::uint32_t> roadStart;
  std::vector<std::uint8_t> roads;
  Beam beam{};
};

}  // namespace hitstream::pixel::general
