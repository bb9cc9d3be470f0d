#pragma once

#include "hitstream/kernel/Atomic.h"
#include "plan/Plan.h"

namespace hitstream::pixel::general {

/// The densities, in 1/cm, of the z at which tracks meet the beam.
struct ZipDensity {
  /// Of those that come straight from a collision, and from a decay.
  float prompt;
  float decayed;
};

/// By the beam's profile alone.
HS_INLINE float densityAlong(const Beam& beam, float z) {
  const float length2 = 15 * square(beam.length);
  return 0.39F * roughPer(beam.length) * square(square(square(length2 * roughPer(length2 + z * z))));
}

/// Counts the tracks that have been found by their z at the beam, in bins of several widths. Later passes learn from
/// it where the collisions are.
struct Origins {
  static constexpr std::uint32_t kFinestBins = 4096;
  static constexpr unsigned kLevels = 6;
  /// Level l begins at 2 * (kFinestBins - its bins), and the total is last.
  static constexpr std::uint32_t kCounters = 2 * kFinestBins;

  Span<std::uint32_t> counts;

  HS_INLINE void add(const Beam& beam, float z) const {
    const auto bin = static_cast<std::uint32_t>(clamp(placeOf(beam, z), 0, kFinestBins - 1));
    for (unsigned level = 0; level < kLevels; ++level) atomic::add(counts[startOf(level) + (bin >> level)], 1U);
    atomic::add(counts[kCounters - 1], 1U);
  }

  /// For a track whose z has this error.
  HS_INLINE float densityAt(const Beam& beam, float z, float error, float strayShare) const {
    unsigned level = 0;
    float width = kSpan * beam.length / kFinestBins;
    for (; level + 1 < kLevels && width < 1.5F * error; ++level) width *= 2;
    const float place = clamp(placeOf(beam, z) / static_cast<float>(1 << level) - 0.5F, 0,
                              static_cast<float>((kFinestBins >> level) - 2));
    const auto bin = static_cast<std::uint32_t>(place);
    const float share = place - static_cast<float>(bin);
    const float near = static_cast<float>(counts[startOf(level) + bin]) * (1 - share) +
                       static_cast<float>(counts[startOf(level) + bin + 1]) * share;
    const auto total = static_cast<float>(counts[kCounters - 1]);
    const float strays = kLeastStrays + strayShare * total;
    return (near / width + strays * densityAlong(beam, z)) / (total + strays);
  }

 private:
  /// The bins cover this many lengths of the beam.
  static constexpr float kSpan = 9;
  /// As if there were so many further tracks, spread over the beam.
  static constexpr float kLeastStrays = 20;

  static HS_INLINE std::uint32_t startOf(unsigned level) { return 2 * (kFinestBins - (kFinestBins >> level)); }
  static HS_INLINE float placeOf(const Beam& beam, float z) { return (0.5F + z / (kSpan * beam.length)) * kFinestBins; }
};

}  // namespace hitstream::pixel::general
