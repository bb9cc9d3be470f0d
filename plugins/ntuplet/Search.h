#pragma once

// The search for connections. It starts from each possible middle hit: it finds the doublets that end and that begin
// there, matches them by a cheap bound, and puts the few matches through all the cuts.

#include <cstdint>

#include "Graph.h"
#include "Prefilter.h"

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

/// For each bucket of first doublets: the head of its list, and the number of its paths.
struct Buckets {
  Span<std::uint32_t> firstStart;
  Span<std::uint32_t> paths;
};

/// What both traversals of the search take and fill.
struct Search {
  Hits hits;
  LayerPairs::View topology;
  DoubletCuts doubletCuts;
  ConnectionCuts connectionCuts;
  Graph graph;
  // The GPU's later stages need these cleared, which is not worth a launch of its own.
  Span<atomic::Key64> hitClaims;
  Buckets buckets;
  /// In millions.
  Room combinations;

  /// The work of a search is judged beforehand, from the hits of each layer in this many sectors of azimuth.
  static constexpr unsigned kSectors = 64;
  static constexpr unsigned kBinsPerSector = PhiBins::kCount / kSectors;

  /// The triplets with their middle hit in a sector, and the other two there or next to it. hitsIn(layer, sector)
  /// counts hits.
  template <class HitsIn>
  HS_DEVICE_INLINE atomic::Key64 combinationsFrom(unsigned sector, HitsIn hitsIn) const {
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
    atomic::Key64 total = 0;
    for (const Junction& junction : topology.junctions) {
      total += count(junction.layer, sector) * near(junction.incoming, true) * near(junction.outgoing, false);
    }
    return total;
  }

  /// The same, where bins(layer) gives the starts of a layer's PhiBins.
  template <class Bins>
  atomic::Key64 combinationsIn(unsigned sector, Bins bins) const {
    return combinationsFrom(sector, [&](unsigned layer, unsigned at) {
      const std::uint32_t* starts = bins(layer) + at * kBinsPerSector;
      return starts[kBinsPerSector] - starts[0];
    });
  }

  /// Refuses the event if that many triplets are too many.
  HS_INLINE bool affords(const KernelContext& context, atomic::Key64 triplets) const {
    constexpr atomic::Key64 kMillion = 1'000'000;
    if (triplets <= combinations.size * kMillion) return true;
    context.overflow(combinations, combinations.size + 1);
    return false;
  }

  HS_INLINE void clearHit(std::uint32_t hit) const {
    graph.ending[hit] = kNone;
    hitClaims[hit] = 0;
  }
  HS_INLINE void clearBucket(std::uint32_t bucket) const {
    buckets.firstStart[bucket] = kNone;
    buckets.paths[bucket] = 0;
  }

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

  /// Applies the doublet cuts of the pairs `first` and `second` to three aligned() hits, and records their connection.
  /// Returns false if the search has become hopeless.
  HS_INLINE bool tryConnect(const KernelContext& context, unsigned first, unsigned second, std::uint32_t inner,
                            std::uint32_t middle, std::uint32_t outer) const {
    const SearchHit h1 = searchHit(inner);
    const SearchHit h2 = searchHit(middle);
    const SearchHit h3 = searchHit(outer);
    if (!doubletCuts.isDoublet(h1, h2, topology.pairs[first]) || !doubletCuts.isDoublet(h2, h3, topology.pairs[second]))
      return true;
    return graph.add(context, doubletOf(first, inner, middle), doubletOf(second, middle, outer));
  }

 private:
  HS_INLINE Doublet doubletOf(unsigned pair, std::uint32_t inner, std::uint32_t outer) const {
    const HitShape shape = hits.shapes[inner];
    const auto key = DoubletKey::of(pair, shape.phi, hits.shapes[outer].phi,
                                    static_cast<int>(topology.pairs[pair].maxDeltaPhi), outer);
    const Bone bone = Bone::between(hits.positions[inner], hits.positions[outer]);
    return {inner, kNone, key, shape.module, bone.x, bone.y, bone.z, bone.length2};
  }
};

}  // namespace hitstream::pixel
