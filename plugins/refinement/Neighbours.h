#pragma once

// A weighed track among the vertices next to it. Nothing here branches on the track, so a CPU does many at once.

#include <cstdint>

#include "WeighedTrack.h"

namespace hitstream::pixel {

/// Where a z lies among the vertices. The number never falls as z rises, even if two vertices have passed each other.
struct Gap {
  /// The vertices before it.
  std::uint32_t number = 0;
  /// Any higher z up to this has the same gap.
  float end = Clues::kFarthest;

  static HS_INLINE Gap of(Span<Component> vertices, float z) {
    Gap gap;
    for (std::uint32_t choices = vertices.size() + 1; choices > 1; choices -= choices / 2) {
      const float border = vertices[gap.number + choices / 2 - 1].z;
      gap.end = math::min(gap.end, math::choose(border < z, Clues::kFarthest, border));
      gap.number += choices / 2 * static_cast<std::uint32_t>(border < z);
    }
    return gap;
  }
};

/// What tracks add to the sums of a Component, in fixed point. Those of one track are below 2^23.
template <class T>
struct Terms {
  static constexpr unsigned kShareBits = 16;
  static constexpr unsigned kWeightBits = 4;
  static constexpr unsigned kMomentBits = 12;
  static constexpr unsigned kLossBits = 16;

  T share, weight, moment, lossIfRemoved, lossIfMerged;

  HS_INLINE void addTo(Component& vertex) const {
    if (lossIfMerged != 0) vertex.lossIfMerged.addFixed<kLossBits>(lossIfMerged);
    if (share == 0) return;
    vertex.shares.addFixed<kShareBits>(share);
    vertex.weights.addFixed<kWeightBits>(weight);
    vertex.moments.addFixed<kMomentBits>(moment);
    vertex.lossIfRemoved.addFixed<kLossBits>(lossIfRemoved);
  }
};

/// A track and its likeliest vertex.
struct Verdict {
  /// Its number, or below 0 for a stray.
  float vertex;
  /// One more than the odds of coming from there, against being a stray.
  float odds;
  /// With the weight that the track has in the fit, so that a decay product adds about as much as any other.
  float chi2;
  /// The chance that it is prompt, and then one less its grip.
  float prompt;
  float slack;
};

/// The vertices around a gap, half of them on each side. Those that would lie beyond the ends have no tracks.
class Neighbours {
 public:
  static constexpr unsigned kReach = Mixture::kReach;

  /// The k-th, which exists if it is below the number of vertices.
  static HS_INLINE std::uint32_t vertexOf(std::uint32_t gap, unsigned k) { return gap + k - kReach / 2; }

  /// There must be a vertex.
  HS_INLINE Neighbours(Span<Component> vertices, std::uint32_t gap)
      : first_(static_cast<float>(static_cast<std::int32_t>(vertexOf(gap, 0)))) {
    const std::uint32_t last = vertices.size() - 1;
    HS_UNROLL
    for (unsigned k = 0; k < kReach; ++k) {
      const std::uint32_t v = vertexOf(gap, k);
      const Component& own = vertices[math::min(v, last)];
      z_[k] = own.z;
      tracks_[k] = v <= last ? own.tracks : 0.F;
      if (k + 1 < kReach) mergedZ_[k] = own.mergedZ(vertices[math::min(v + 1, last)]);
    }
  }

  /// Calls add(k, terms) for each. The terms are zeros unless the track `counts`.
  template <class Add>
  HS_INLINE void share(const WeighedTrack& track, bool counts, Add add) const {
    using Fixed = Terms<std::int32_t>;
    constexpr float kNegligibleShare = 1e-3F;
    float densities[kReach];
    float pulls[kReach];
    float total = track.strays;
    HS_UNROLL
    for (unsigned k = 0; k < kReach; ++k) {
      const Affinity affinity = track.affinity(z_[k]);
      densities[k] = tracks_[k] * affinity.density();
      pulls[k] = tracks_[k] * track.pull(affinity);
      total += densities[k];
    }
    const float inverse = 1 / total;
    const float least = counts ? kNegligibleShare * total : INFINITY;
    HS_UNROLL
    for (unsigned k = 0; k < kReach; ++k) {
      const bool shared = densities[k] > least;
      const float weight = pulls[k] * inverse;
      Fixed terms{fixed<Fixed::kShareBits>(shared, densities[k] * inverse), fixed<Fixed::kWeightBits>(shared, weight),
                  fixed<Fixed::kMomentBits>(shared, weight * (track.z - z_[k])),
                  fixed<Fixed::kLossBits>(shared, loss(track, total - densities[k], inverse)), 0};
      if (const unsigned next = (k + 1) % kReach; next != 0) {
        const float both = densities[k] + densities[next];
        const float merged = (tracks_[k] + tracks_[next]) * track.affinity(mergedZ_[k]).density();
        terms.lossIfMerged = fixed<Fixed::kLossBits>(both > least, loss(track, (total - both) + merged, inverse));
      }
      add(k, terms);
    }
  }

  HS_INLINE Verdict judge(const WeighedTrack& track) const {
    float vertex = -1;
    float z = track.z;
    float highest = track.strays;
    HS_UNROLL
    for (unsigned k = 0; k < kReach; ++k) {
      const float density = tracks_[k] * track.affinity(z_[k]).density();
      vertex = math::choose(density > highest, first_ + static_cast<float>(k), vertex);
      z = math::choose(density > highest, z_[k], z);
      highest = math::max(highest, density);
    }
    const Affinity affinity = track.affinity(z);
    const float inverse = 1 / affinity.density();
    return {vertex, 1 + highest / track.strays, squared(track.z - z) * track.pull(affinity) * inverse,
            affinity.core * inverse, 1 - affinity.coreGrip};
  }

 private:
  template <unsigned Bits>
  static HS_INLINE std::int32_t fixed(bool counts, float term) {
    return static_cast<std::int32_t>(math::choose(counts, term * (1U << Bits), 0));
  }

  /// What is left of a sum without its largest terms can be lost in rounding.
  static HS_INLINE float loss(const WeighedTrack& track, float left, float inverse) {
    return -roughLog(math::max(left, track.strays) * inverse);
  }

  float first_;
  float z_[kReach]{};
  float tracks_[kReach]{};
  float mergedZ_[kReach]{};
};

}  // namespace hitstream::pixel
