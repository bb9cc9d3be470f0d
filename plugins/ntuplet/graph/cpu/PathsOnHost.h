#pragma once

// The CPU's way from connections to ntuplets. It takes the same cuts as the GPU's, but keeps flat, sorted arrays where
// that keeps linked lists, since its time goes into the branches that it cannot predict.

#include "graph/Paths.h"
#include "graph/cpu/Connection.h"

namespace hitstream::pixel {

/// Merges the doublets that came more than once, applies the fishbone, writes the ntuplets and queues their fits.
struct PathsOnHost {
  static constexpr const char* kName = "PathsOnHost";

  List<Connection> connections;
  Paths paths;
  FishboneSettings fishbone;
  /// The most doublets that may end on one hit, or follow one doublet.
  Room perHit;
  Span<SearchCounts> counts;

  void onHost(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
