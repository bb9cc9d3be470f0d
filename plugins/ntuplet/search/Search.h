#pragma once

// The search for connections. It starts from each possible middle hit: it finds the doublets that end and that begin
// there, matches them by a cheap bound, and puts the few matches through all the cuts.

#include <cstdint>

#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Kernel.h"
#include "search/Cuts.h"

namespace hitstream::pixel {

/// Lists of hits are sorted into bins of azimuth.
struct PhiBins {
  static constexpr unsigned kBits = 10;
  static constexpr unsigned kCount = 1U << kBits;

  /// The bins that a window covers: from `first` to `last`, or, if first > last, those at both ends of the list.
  struct Range {
    unsigned first;
    unsigned last;
  };

  static HS_INLINE unsigned of(int phi) {
    return static_cast<unsigned>(phi + kAzimuthTurn / 2) % kAzimuthTurn >> (16 - kBits);
  }
  static HS_INLINE Range around(float phi, float reach) {
    return {of(static_cast<int>(phi - reach)), of(static_cast<int>(phi + reach))};
  }
};

/// What both traversals of the search take.
struct Search {
  Hits hits;
  LayerPairs::View topology;
  DoubletCuts doubletCuts;
  ConnectionCuts connectionCuts;
  Room connections;
  /// In millions.
  Room combinations;

  /// The work of a search is judged beforehand, from the hits of each layer in this many sectors of azimuth.
  static constexpr unsigned kSectors = 64;
  static constexpr unsigned kBinsPerSector = PhiBins::kCount / kSectors;

  /// The triplets with their middle hit in a sector of a junction, and the other two there or next to it.
  /// hitsIn(layer, sector) counts hits.
  template <class HitsIn>
  HS_DEVICE_INLINE atomic::Key64 combinationsFrom(const Junction& junction, unsigned sector, HitsIn hitsIn) const {
    const auto count = [&](unsigned layer, unsigned at) -> atomic::Key64 { return hitsIn(layer, at % kSectors); };
    const auto near = [&](std::uint32_t pairs, bool incoming) {
      // Looking through one side is work even if the other is empty.
      atomic::Key64 sum = 1;
      for (; pairs != 0; pairs &= pairs - 1) {
        const LayerPair& pair = topology.pairs[math::lowestBit(pairs)];
        const unsigned layer = incoming ? pair.inner : pair.outer;
        sum += count(layer, sector + kSectors - 1) + count(layer, sector) + count(layer, sector + 1);
      }
      return sum;
    };
    return count(junction.layer, sector) * near(junction.incoming, true) * near(junction.outgoing, false);
  }

  /// Refuses the event if that many triplets are too many.
  HS_INLINE bool affords(const KernelContext& context, atomic::Key64 triplets) const {
    constexpr atomic::Key64 kMillion = 1'000'000;
    if (triplets <= combinations.size * kMillion) return true;
    context.overflow(combinations, combinations.size + 1);
    return false;
  }

  /// Whether so many connections were found that counting more of them is a waste.
  HS_INLINE bool hopeless(std::uint32_t found) const { return found / 4 > connections.size; }

  HS_INLINE SearchHit searchHit(std::uint32_t hit) const {
    return doubletCuts.searchHit(hits.positions[hit], hits.shapes[hit]);
  }

  /// For Z0Window. Without the z0 cut, doublets may point inwards, and the window must be unbounded.
  HS_INLINE float thetaPerMomentum(std::uint32_t middle) const {
    return doubletCuts.z0Cut ? connectionCuts.theta(hits.shapes[middle].module) / connectionCuts.minMomentum : INFINITY;
  }

  /// Whether three hits pass the cuts on connections.
  HS_INLINE bool aligned(std::uint32_t inner, std::uint32_t middle, std::uint32_t outer) const {
    const HitPosition p1 = hits.positions[inner];
    const HitPosition p2 = hits.positions[middle];
    const HitPosition p3 = hits.positions[outer];
    const bool straight = connectionCuts.straight(p1, p2, p3, connectionCuts.theta(hits.shapes[middle].module));
    const bool fromBeam = connectionCuts.fromBeam(p1, p2, p3, hits.shapes[inner].module);
    return straight & fromBeam;
  }
};

}  // namespace hitstream::pixel
