#pragma once

// Groups tracks by their z at the beam.

#include <cstdint>

#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Math.h"
#include "hitstream/kernel/Views.h"

namespace hitstream::pixel {

enum class ClusteringMethod : std::uint8_t {
  Density,  ///< A. Rodriguez and A. Laio, Science 344 (2014) 1492
  Dbscan,
  Iterative,
};

struct ClusteringCuts {
  ClusteringMethod method;
  std::uint32_t minNeighbours;
  float maxDistance;  ///< cm
  float maxError;     ///< cm; a track with a larger one has no density
  float maxChi2;
};

struct alignas(16) BeamTrack {
  float z;
  float variance;
  float pt2;
  std::uint32_t track;
};

/// A selected track, in order of z bin.
struct alignas(16) BinnedTrack {
  float z;
  float variance;
  std::uint32_t index;  ///< among the selected tracks
  std::uint32_t density;
};

struct Clustering {
  static constexpr unsigned kBins = 1024;
  static constexpr float kBinsPerCm = 32;

  ClusteringCuts cuts;
  Span<const BeamTrack> tracks;
  BinnedTrack* binned;
  /// The result: each track's parent, or itself for a root.
  std::uint32_t* parents;
  /// The result: whether a root is dense enough to be a vertex.
  std::uint8_t* dense;
  /// Work space of kBins.
  std::uint32_t* binEnds;

  template <class Team>
  HS_DEVICE_INLINE void run(Team team) const {
    const std::uint32_t size = tracks.size();
    team.forEach(kBins, [&](std::uint32_t i) { binEnds[i] = 0; });
    team.forEach(size, [&](std::uint32_t i) { atomic::add(binEnds[bin(tracks[i].z)], 1U); });
    team.template starts<kBins>(binEnds, [&](unsigned i) { return binEnds[i]; });
    team.forEach(size, [&](std::uint32_t i) {
      const BeamTrack track = tracks[i];
      binned[atomic::add(binEnds[bin(track.z)], 1U)] = {track.z, track.variance, i, 0};
      parents[i] = i;
    });
    team.forEach(size, [&](std::uint32_t i) { countNeighbours(binned[i]); });
    team.forEach(size, [&](std::uint32_t i) { findParent(binned[i]); });
  }

 private:
  static HS_INLINE unsigned bin(float z) {
    const int index = math::truncate(z * kBinsPerCm + 0.5F * kBins);
    return static_cast<unsigned>(math::min(int{kBins} - 1, math::max(0, index)));
  }

  /// Visits at least every track within maxDistance of `track`, itself included.
  template <class F>
  HS_DEVICE_INLINE void forEachNear(const BinnedTrack& track, F f) const {
    const float reach = cuts.maxDistance * 1.001F;
    const unsigned low = bin(track.z - reach);
    const std::uint32_t end = binEnds[bin(track.z + reach)];
    for (std::uint32_t i = low == 0 ? 0 : binEnds[low - 1]; i < end; ++i) f(binned[i]);
  }

  HS_INLINE bool close(const BinnedTrack& a, const BinnedTrack& b) const {
    return math::abs(a.z - b.z) <= cuts.maxDistance;
  }

  HS_INLINE bool compatible(const BinnedTrack& a, const BinnedTrack& b) const {
    const float distance = math::abs(a.z - b.z);
    return (distance <= cuts.maxDistance) & (distance * distance <= cuts.maxChi2 * (a.variance + b.variance));
  }

  HS_INLINE bool isCore(const BinnedTrack& track) const { return track.density >= cuts.minNeighbours; }

  HS_DEVICE_INLINE void countNeighbours(BinnedTrack& entry) const {
    BinnedTrack track{entry.z, entry.variance, entry.index, 0};
    if (track.variance <= cuts.maxError * cuts.maxError) {
      const bool byDistance = cuts.method == ClusteringMethod::Dbscan;
      forEachNear(track, [&](const BinnedTrack& other) {
        const bool counts = byDistance ? close(track, other) : compatible(track, other);
        track.density += counts ? 1 : 0;
      });
      // It has counted itself.
      entry.density = --track.density;
    }
    dense[track.index] = isCore(track) ? 1 : 0;
  }

  /// The eligible track with the lowest score; on a tie the one with the larger z, and then the earlier one.
  template <class Eligible, class Score>
  HS_DEVICE_INLINE std::uint32_t best(const BinnedTrack& track, Eligible eligible, Score score) const {
    BinnedTrack chosen = track;
    float lowest = INFINITY;
    forEachNear(track, [&](const BinnedTrack other) {
      const float own = score(other);
      if (!(eligible(other) & (own <= lowest))) return;
      if (own == lowest && (other.z < chosen.z || (other.z == chosen.z && other.index > chosen.index))) return;
      lowest = own;
      chosen = other;
    });
    return chosen.index;
  }

  HS_DEVICE_INLINE void findParent(const BinnedTrack track) const {
    const auto distance = [&](const BinnedTrack& other) { return math::abs(track.z - other.z); };
    if (cuts.method == ClusteringMethod::Density) {
      const auto outranks = [&](const BinnedTrack& other) {
        return compatible(track, other) &
               ((other.density > track.density) | ((other.density == track.density) & (other.z < track.z)));
      };
      parents[track.index] = best(track, outranks, distance);
    } else if (!isCore(track)) {
      const auto attracts = [&](const BinnedTrack& other) { return isCore(other) && compatible(track, other); };
      parents[track.index] = best(track, attracts, distance);
    } else if (cuts.method == ClusteringMethod::Dbscan) {
      const auto below = [&](const BinnedTrack& other) {
        return isCore(other) && close(track, other) && other.z < track.z;
      };
      parents[track.index] = best(track, below, [](const BinnedTrack& other) { return other.z; });
    } else {
      forEachNear(track, [&](const BinnedTrack& other) {
        if (isCore(other) && other.index < track.index && compatible(track, other)) {
          atomic::unite(parents, track.index, other.index);
        }
      });
    }
  }
};

}  // namespace hitstream::pixel
