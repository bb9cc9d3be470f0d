#pragma once

#include <cstdint>

#include "fit/FitQueue.h"
#include "graph/GapTest.h"
#include "hitstream/kernel/Kernel.h"
#include "topology/DoubletKey.h"
#include "topology/LayerPairs.h"

namespace hitstream::pixel {

/// What both traversals from the graph to ntuplets take and fill. An ntuplet that shares a doublet with a longer one is
/// a duplicate; the others are queued for the fit.
struct Paths {
  Hits hits;
  Span<const LayerPair> pairs;
  std::uint32_t minDoublets;
  GapTest gapTest;
  Tracks tracks;
  FitQueue queue;
  Room room;
  /// The most ntuplets that an event may have.
  std::uint32_t limit;

  /// What doublet k of a track adds to FitTask::rounds.
  HS_INLINE std::uint32_t roundBits(unsigned k, DoubletKey key) const {
    return std::uint32_t{pairs[key.pair()].round} << k * FitTask::kRoundBits;
  }
};

struct FishboneSettings {
  bool early;
  bool late;
  float minCos2;
};

}  // namespace hitstream::pixel
