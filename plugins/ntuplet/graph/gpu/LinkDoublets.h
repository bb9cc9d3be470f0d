#pragma once

#include <cstdint>

#include "graph/gpu/Buckets.h"
#include "graph/gpu/Graph.h"

namespace hitstream::pixel {

/// Merges the doublets that came more than once, and links them.
struct LinkDoublets {
  static constexpr const char* kName = "LinkDoublets";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 96;
  static constexpr unsigned kSpreadAlone = 2;

  Graph graph;
  // Later stages need these cleared, which is not worth a launch of its own.
  Buckets buckets;
  /// Of the cleaning, one for each place. They become all ones.
  Span<atomic::Key64> bids;

  HS_DEVICE void onDevice(const KernelContext& context) const;

  /// Returns the place that is chosen for the doublet.
  HS_INLINE std::uint32_t merge(const KernelContext& context, std::uint32_t place) const {
    bids[place] = ~atomic::Key64{0};
    return graph.intern(context, place);
  }
};

}  // namespace hitstream::pixel
