#pragma once

// The tracks' z at the beam as a mixture: each vertex gives a Poisson number of tracks, spread by their own errors, and
// stray tracks lie anywhere. It is fitted by expectation maximisation. Starting with far too many vertices, each round
// removes or merges those that the likelihood can do without.

#include <cstdint>

#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Math.h"
#include "hitstream/kernel/Views.h"

namespace hitstream::pixel {

/// A sum in fixed point, which does not depend on the order of its terms. It must stay below 2^43.
class ExactSum {
 public:
  HS_INLINE void add(float term) {
    atomic::add(units_, static_cast<atomic::Key64>(static_cast<long long>(term * kUnit)));
  }
  /// A term that is already in fixed point, with so many bits after the point.
  template <unsigned Bits>
  HS_INLINE void addFixed(long long term) {
    atomic::add(units_, static_cast<atomic::Key64>(term) << (kBits - Bits));
  }
  HS_INLINE float value() const { return static_cast<float>(static_cast<long long>(units_)) / kUnit; }

 private:
  static constexpr unsigned kBits = 20;
  static constexpr float kUnit = 1U << kBits;
  atomic::Key64 units_ = 0;
};

/// The natural logarithm of a positive normal number to 1e-4, at a fraction of the cost of math::log.
HS_INLINE float roughLog(float x) {
  constexpr float kLog2 = 0.69314718F;
  constexpr std::uint32_t kBitsOfSqrtHalf = 0x3f3504f3;
  constexpr int kFractionBits = 23;
  const auto bits = math::bitCast<std::uint32_t>(x);
  const std::int32_t exponent = static_cast<std::int32_t>(bits - kBitsOfSqrtHalf) >> kFractionBits;
  const auto mantissa = math::bitCast<float>(bits - (static_cast<std::uint32_t>(exponent) << kFractionBits));
  const float t = (mantissa - 1) / (mantissa + 1);
  return static_cast<float>(exponent) * kLog2 + t * (2 + t * t * (2.F / 3));
}

/// A track, with Student's distribution for the error of its z, since scattering and decays give tails.
struct alignas(16) MixtureTrack {
  static constexpr float kDegrees = 7;
  /// Of that distribution, at its centre.
  static constexpr float kDensity = 0.385F;

  float z;
  float weight;  ///< 1/cm^2
  float peak;    ///< kDensity over the error, in 1/cm
  float strays;  ///< tracks like this one that have no vertex, in an event and a cm

  HS_INLINE float chi2(float vertexZ) const { return (z - vertexZ) * (z - vertexZ) * weight; }
  HS_INLINE float closeness(float vertexZ) const { return kDegrees / (kDegrees + chi2(vertexZ)); }

  /// Takes the result of closeness(), whose power is (kDegrees + 1) / 2.
  HS_INLINE float density(float close) const { return peak * ((close * close) * (close * close)); }
};

/// A vertex of the mixture, and what the tracks say about it in one round.
struct Component {
  float z;
  float tracks;  ///< expected
  float weight;  ///< of z, in 1/cm^2
  /// The log-likelihood that is lost by the cheaper of removing it and merging it with the next.
  float worth = 0;
  ExactSum shares{};
  ExactSum weights{};
  ExactSum moments{};
  ExactSum lossIfRemoved{};
  ExactSum lossIfMerged{};

  HS_INLINE float mergedZ(const Component& next) const {
    return z + (next.z - z) * (next.weight / (weight + next.weight));
  }

  /// After a step of the fit.
  HS_INLINE Component updated() const {
    // Keeps a vertex that has lost all its tracks finite, until it is removed.
    const float sum = math::max(1.F, weights.value());
    return {z + moments.value() / sum, shares.value(), sum};
  }
};

/// One round of the fit, on vertices in order of z.
struct Mixture {
  /// A track is shared among this many vertices, half of them on each side.
  static constexpr unsigned kReach = 4;
  static constexpr std::uint32_t kStray = ~0U;

  Span<Component> components;
  /// The log-likelihood that each track of two close, very large vertices may gain because no model of errors is exact.
  float misfit = 0;

  /// Adds a track to the sums of the vertices near it.
  HS_INLINE void share(const MixtureTrack track) const {
    constexpr float kNegligibleShare = 1e-3F;
    const std::uint32_t first = firstNear(track.z);
    const unsigned count = math::min(components.size(), std::uint32_t{kReach});
    float close[kReach] = {};
    float densities[kReach] = {};
    float total = track.strays;
    HS_UNROLL
    for (unsigned k = 0; k < kReach; ++k) {
      if (k >= count) continue;
      close[k] = track.closeness(components[first + k].z);
      densities[k] = components[first + k].tracks * track.density(close[k]);
      total += densities[k];
    }
    const float inverse = 1 / total;
    // What is left of a sum without its largest terms can be lost in rounding.
    const auto loss = [&](float left) { return -roughLog(math::max(left, track.strays) * inverse); };
    HS_UNROLL
    for (unsigned k = 0; k < kReach; ++k) {
      if (k >= count) continue;
      Component& own = components[first + k];
      if (const float fraction = densities[k] * inverse; fraction > kNegligibleShare) {
        const float weight = fraction * close[k] * track.weight;
        own.shares.add(fraction);
        own.weights.add(weight);
        own.moments.add(weight * (track.z - own.z));
        own.lossIfRemoved.add(loss(total - densities[k]));
      }
      if (k + 1 >= count) continue;
      if (const float both = densities[k] + densities[(k + 1) % kReach]; both * inverse > kNegligibleShare) {
        const Component& next = components[first + k + 1];
        const float merged = (own.tracks + next.tracks) * track.density(track.closeness(own.mergedZ(next)));
        own.lossIfMerged.add(loss((total - both) + merged));
      }
    }
  }

  HS_INLINE void appraise(std::uint32_t v) const { components[v].worth = math::min(removal(v), merger(v)); }

  /// Whether a vertex is removed, or merged into the next. Of neighbours only the one of least worth goes in a round.
  HS_INLINE bool goes(std::uint32_t v, float minWorth) const {
    const float worth = components[v].worth;
    return worth < minWorth && (v == 0 || worth < components[v - 1].worth) &&
           (v + 1 == components.size() || worth <= components[v + 1].worth);
  }

  /// What a vertex that stays is in the next round.
  HS_INLINE Component successor(std::uint32_t v, float minWorth) const {
    const Component own = components[v].updated();
    if (v == 0 || !goes(v - 1, minWorth) || removal(v - 1) < merger(v - 1)) return own;
    const Component other = components[v - 1].updated();
    return {other.mergedZ(own), other.tracks + own.tracks, other.weight + own.weight};
  }

  /// The vertex that a track most likely comes from, or kStray.
  HS_INLINE std::uint32_t origin(const MixtureTrack track) const {
    const std::uint32_t first = firstNear(track.z);
    std::uint32_t best = kStray;
    float highest = track.strays;
    for (std::uint32_t v = first; v < math::min(components.size(), first + kReach); ++v) {
      const float density = components[v].tracks * track.density(track.closeness(components[v].z));
      if (density <= highest) continue;
      highest = density;
      best = v;
    }
    return best;
  }

 private:
  HS_INLINE float removal(std::uint32_t v) const { return components[v].lossIfRemoved.value() - components[v].tracks; }

  HS_INLINE float merger(std::uint32_t v) const {
    // In cm^2: most decays point within this of their vertex.
    constexpr float kClose2 = 0.1F;
    constexpr float kManyTracks = 1000;
    if (v + 1 == components.size()) return INFINITY;
    const Component& own = components[v];
    const Component& next = components[v + 1];
    const float apart2 = (next.z - own.z) * (next.z - own.z);
    const float both = own.tracks + next.tracks;
    return own.lossIfMerged.value() - misfit * kClose2 * both * both / ((kClose2 + apart2) * (both + kManyTracks));
  }

  HS_INLINE std::uint32_t firstNear(float z) const {
    if (components.size() <= kReach) return 0;
    std::uint32_t first = 0;
    for (std::uint32_t choices = components.size() - kReach + 1; choices > 1; choices -= choices / 2) {
      first += components[first + choices / 2 + kReach / 2 - 1].z < z ? choices / 2 : 0;
    }
    return first;
  }
};

}  // namespace hitstream::pixel
