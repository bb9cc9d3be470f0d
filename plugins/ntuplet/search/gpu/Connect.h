#pragma once

// The GPU's traversal of the search.

#include <cstdint>

#include "graph/gpu/Graph.h"
#include "search/Search.h"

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
  static_assert(kLayers <= 1U << (32 - kHitBits));
  std::uint32_t number : kHitBits;
  std::uint32_t layer : 32 - kHitBits;
};

/// All the lists of hits, one after the other, each sorted by bin of azimuth. Each starts at an even place.
struct SortedHits {
  /// Places after each list, which a search may read and then ignore.
  static constexpr std::uint32_t kPadding = 66;

  static constexpr std::uint32_t placesFor(std::uint32_t hits, std::uint32_t lists) {
    return kMaxListsPerHit * hits + lists * (kPadding + 1);
  }

  Span<HitCouple> couples;
  /// One for each place.
  Span<ListedHit> hits;
  /// PhiBins::kCount + 1 for each list.
  Span<std::uint32_t> binStarts;

  HS_INLINE const std::uint32_t* binsOf(unsigned list) const { return &binStarts[list * (PhiBins::kCount + 1)]; }
};

struct SortHitsAlone;

/// One block sorts one list. One more judges the work of the search.
struct SortHits {
  static constexpr const char* kName = "SortHits";
  static constexpr unsigned kThreads = 256;
  using Alone = SortHitsAlone;

  Search search;
  SortedHits sorted;
  /// Graph::ending, which it clears.
  Span<std::uint32_t> ending;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

struct SortHitsAlone : SortHits {
  static constexpr unsigned kThreads = 1024;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

struct ConnectAlone;

/// One thread for each middle hit. The threads of a warp are neighbours in azimuth, so they read the same candidates
/// and run for about as long.
struct Connect {
  static constexpr const char* kName = "Connect";
  static constexpr unsigned kThreads = 32;
  static constexpr unsigned kBlocks = 384;
  static constexpr unsigned kBlocksPerMultiprocessor = 28;
  static constexpr bool kGivesWay = true;
  /// See ConnectAlone.
  static constexpr unsigned kSlices = 2;
  static constexpr unsigned kSpreadAlone = kSlices * kSlices;
  using Alone = ConnectAlone;

  Search search;
  SortedHits sorted;
  Graph graph;

  HS_DEVICE void onDevice(const KernelContext& context) const;

  /// Applies the doublet cuts of the pairs `first` and `second` to three aligned() hits, and records their connection.
  /// Returns false if the search has become hopeless.
  HS_INLINE bool tryConnect(const KernelContext& context, unsigned first, unsigned second, std::uint32_t inner,
                            std::uint32_t middle, std::uint32_t outer) const {
    const Span<const LayerPair> pairs = search.topology.pairs;
    const SearchHit h1 = search.searchHit(inner);
    const SearchHit h2 = search.searchHit(middle);
    const SearchHit h3 = search.searchHit(outer);
    if (!search.doubletCuts.isDoublet(h1, h2, pairs[first]) || !search.doubletCuts.isDoublet(h2, h3, pairs[second])) {
      return true;
    }
    return !search.hopeless(graph.add(context, Doublet::between(search.hits, pairs, first, inner, middle),
                                      Doublet::between(search.hits, pairs, second, middle, outer)));
  }
};

/// Cuts each window into slices, and gives a warp to each choice of an incoming and an outgoing one. That scans every
/// hit several times, but ends sooner.
struct ConnectAlone : Connect {
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
