#pragma once

// The pairs of layers on which doublets are made, and the lists of hits in which they are looked for.

#include <cstdint>
#include <span>
#include <vector>

#include "hitstream/kernel/Views.h"
#include "hitstream/phase1/Topology.h"
#include "topology/Limits.h"

namespace hitstream::pixel {

/// The first pairs are those from barrel layer 1 to the next layer or disk.
inline constexpr unsigned kInnermostPairs = 3;

/// A row of the table of pairs.
struct PairRow {
  std::uint8_t inner;
  std::uint8_t outer;
  /// See LayerPair.
  int maxDeltaPhi;
  float minZ;
  float maxZ;
  float maxDeltaR;
  std::uint16_t shares;
};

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
  /// In shared-doublet cleaning, pairs that no track has together go in one round.
  std::uint8_t round;
  /// Of kStartShares, in rough proportion to the ntuplets that start on the pair. With 0, none does.
  std::uint16_t shares;
  std::uint16_t firstShare;

  HS_INLINE bool starts() const { return shares != 0; }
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

/// The order of the rows decides that of the ntuplets, and that of the cleaning.
std::vector<PairRow> standardPairs(PairSelection selection);

class LayerPairs {
 public:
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

  /// Throws an InputError if the table is beyond one of Limits.h.
  explicit LayerPairs(std::span<const PairRow> rows);

  View view() const { return {viewOf(pairs_), viewOf(lists_), viewOf(junctions_)}; }
  /// Of shared-doublet cleaning.
  unsigned rounds() const { return rounds_; }

 private:
  void add(const PairRow& row);
  void checkLists() const;
  void checkLongestPath() const;
  void findJunctions();
  void assignRounds();

  std::vector<LayerPair> pairs_;
  std::vector<HitList> lists_;
  std::vector<Junction> junctions_;
  unsigned rounds_ = 0;
};

}  // namespace hitstream::pixel
