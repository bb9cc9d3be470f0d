#pragma once

// The GPU's traversal of the search.

#include <cstdint>

#include "Search.h"

namespace hitstream::pixel {

/// The hits at places 2i and 2i + 1 of the sorted lists, in one sector of memory.
struct alignas(32) HitCouple {
  /// Each word holds a number of both hits in half precision, so that one instruction tries two. See HalfBounds.
  struct alignas(16) Halves {
    std::uint32_t r;
    std::uint32_t z;
    std::uint32_t arc;
    std::uint32_t extra;
  };

  struct alignas(8) Point {
    float r;
    float z;
  };

  Halves halves;
  Point points[2];
};

struct ListedHit {
  std::uint32_t number : kHitBits;
  std::uint32_t layer : 32 - kHitBits;
};

/// All the lists of hits, one after the other, each sorted by bin of azimuth. Each starts at an even place.
struct SortedHits {
  /// Places after each list, which a search may read and then ignore.
  static constexpr std::uint32_t kPadding = 66;

  Span<HitCouple> couples;
  /// One for each place.
  Span<ListedHit> hits;
  /// PhiBins::kCount + 1 for each list.
  Span<std::uint32_t> binStarts;

  HS_INLINE const std::uint32_t* binsOf(unsigned list) const { return &binStarts[list * (PhiBins::kCount + 1)]; }
};

/// One block sorts one list. One more judges the work of the search.
struct SortHits {
  static constexpr const char* kName = "SortHits";
  static constexpr unsigned kThreads = 256;

  Search search;
  SortedHits sorted;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

/// One thread for each middle hit. The threads of a warp are neighbours in azimuth, so they read the same candidates
/// and run for about as long.
struct Connect {
  static constexpr const char* kName = "Connect";
  static constexpr unsigned kThreads = 32;
  static constexpr unsigned kBlocks = 320;
  static constexpr unsigned kBlocksPerMultiprocessor = 28;
  static constexpr bool kGivesWay = true;

  Search search;
  SortedHits sorted;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
