#pragma once

#include <cstdint>

#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Views.h"
#include "topology/Limits.h"

namespace hitstream::pixel {

/// An ntuplet that is to be fitted. Beyond `track` and `size`, it holds only what the fit hands on to the cleaning.
struct alignas(16) FitTask {
  static constexpr unsigned kRoundBits = 3;
  static_assert(kMaxRounds <= 1U << kRoundBits);

  std::uint32_t track;
  std::uint32_t doublets[kMaxDoubletsPerTrack];
  /// The round of the cleaning for each doublet, in kRoundBits each.
  std::uint32_t rounds;
  std::uint16_t size;  ///< in doublets
  /// Whether it has a doublet that the late fishbone killed.
  std::uint16_t doomed;

  HS_INLINE unsigned roundOf(unsigned k) const { return (rounds >> k * kRoundBits) % (1U << kRoundBits); }
};

/// Triplets fill it from the front and longer ntuplets from the back, so that neighbours take the same fit.
struct FitQueue {
  Span<FitTask> tasks;
  /// The number of triplets, and of the others.
  Span<std::uint32_t> counts;

  HS_INLINE std::uint32_t triplets() const { return counts[0]; }
  HS_INLINE std::uint32_t size() const { return counts[0] + counts[1]; }

  HS_INLINE FitTask& add(bool triplet) const {
    if (triplet) return tasks[atomic::add(counts[0], 1U)];
    return tasks[tasks.size() - 1 - atomic::add(counts[1], 1U)];
  }

  /// Once all are added, they are numbered without a gap, triplets first.
  HS_INLINE const FitTask& operator[](std::uint32_t i) const {
    return tasks[i < triplets() ? i : tasks.size() - 1 - (i - triplets())];
  }
};

}  // namespace hitstream::pixel
