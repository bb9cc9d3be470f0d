#pragma once

#include "Grid.h"

namespace hitstream::pixel::general {

/// A track that has yet to win its hits.
struct alignas(16) Candidate {
  float score;
  /// Tells it from the others of its pass, whatever their order.
  std::uint32_t name;
  /// 0 once it has won or lost.
  std::uint32_t size;
  /// Its z at the beam, or NaN if that is too vague to tell of a collision.
  float zip;
  std::uint32_t places[TrackHits::kMaxPerTrack];

  /// What it claims its hits with. Any claim of a later round is higher.
  HS_INLINE atomic::Key64 keyIn(std::uint32_t round) const {
    const auto rank = static_cast<atomic::Key64>(math::truncate(clamp(score + 128, 0, 2000) * 4096));
    return (atomic::Key64{round + 1} << 24 | rank) << 32 | name;
  }
};

}  // namespace hitstream::pixel::general
