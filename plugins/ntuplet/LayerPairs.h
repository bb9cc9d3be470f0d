#pragma once

// The pairs of layers on which doublets are made, and the lists of hits in which they are looked for.

#include <cstdint>
#include <vector>

#include "hitstream/kernel/Views.h"
#include "hitstream/phase1/Topology.h"

namespace hitstream::pixel {

/// Paths are ordered through this many buckets, each of which holds a range of first doublets.
inline constexpr unsigned kBuckets = 4096;
/// The first pairs are those from barrel layer 1 to the next layer or disk.
inline constexpr unsigned kInnermostPairs = 3;
/// The most rounds that shared-doublet cleaning takes.
inline constexpr unsigned kMaxRounds = 7;

struct alignas(16) LayerPair {
  float maxDeltaPhi;          ///< in units of the integer azimuth
  float maxDeltaR;            ///< cm
  float maxLengthDifference;  ///< of the two clusters; infinite if they are not compared
  float minLength;            ///< of the inner cluster; 0 unless the pair goes from the barrel to a disk
  float minZ;                 ///< of the inner hit, cm
  float maxZ;
  std::uint8_t inner;  ///< layers
  std::uint8_t outer;
  /// Holds at least the hits that can be the inner one. The outer hits are in the list numbered like their layer.
  std::uint8_t innerList;
  bool starts;
  std::uint16_t firstBucket;
  std::uint16_t buckets;
  /// In shared-doublet cleaning, pairs that no track has together go in one round.
  std::uint8_t round;

  HS_INLINE bool barrelToDisk() const { return inner < kBarrelLayers && outer >= kBarrelLayers; }
};

/// The hits of a layer that lie in a range of z and are long enough.
struct HitList {
  std::uint32_t layer;
  float minZ;
  float maxZ;
  float minLength;

  bool operator==(const HitList&) const = default;
};

/// A layer on which two doublets can meet. Bit p of a mask stands for pair p.
struct Junction {
  std::uint32_t layer;
  std::uint32_t incoming;
  std::uint32_t outgoing;
  /// The pair that leads to or from each other layer, if there is one.
  std::uint8_t pairWith[kLayers];
};

struct PairSelection {
  bool jumps;
  bool forwardJumps;
  /// If false, ntuplets start only on the first three pairs.
  bool lateStarts;
};

class LayerPairs {
 public:
  /// A hit is in the list of its layer, and in at most two narrower ones.
  static constexpr unsigned kListsPerHit = 3;

  struct View {
    Span<const LayerPair> pairs;
    Span<const HitList> lists;
    Span<const Junction> junctions;

    template <class F>
    void visit(F&& f) {
      f(pairs);
      f(lists);
      f(junctions);
    }
  };

  explicit LayerPairs(PairSelection selection);
  View view() const { return {viewOf(pairs_), viewOf(lists_), viewOf(junctions_)}; }

 private:
  void findJunctions();
  void assignRounds();

  std::vector<LayerPair> pairs_;
  std::vector<HitList> lists_;
  std::vector<Junction> junctions_;
};

}  // namespace hitstream::pixel
