#pragma once

// The CPU's way from hits to ntuplets. It takes the same cuts as the GPU's, but keeps flat, sorted arrays where that
// keeps linked lists, since its time goes into the branches that it cannot predict.

#include <cstdint>

#include "Paths.h"

namespace hitstream::pixel {

/// Two doublets that pass all cuts. The second starts where the first ends.
struct Connection {
  std::uint32_t inner;
  DoubletKey first;
  DoubletKey second;
};

/// The search, with SIMD over the hits in a window and over the doublets of a hit.
struct ConnectOnHost {
  static constexpr const char* kName = "ConnectOnHost";

  Search search;
  /// It shares the counter and the room of the graph's links.
  List<Connection> connections;

  void onHost(const KernelContext& context) const;
};

/// Merges the doublets that came more than once, applies the fishbone, writes the ntuplets and queues their fits.
struct PathsOnHost {
  static constexpr const char* kName = "PathsOnHost";

  List<Connection> connections;
  /// Of its graph, only what the fit and the cleaning read is filled.
  Paths paths;
  bool earlyFishbone;
  bool lateFishbone;
  float fishboneCos2;
  /// The most ntuplets that an event may have.
  std::uint32_t limit;
  Span<SearchCounts> counts;
  FitQueue queue;

  void onHost(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
