#include "LayerPairs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "hitstream/base/Error.h"

namespace hitstream::pixel {
namespace {

enum Layer : std::uint8_t { B1, B2, B3, B4, Plus1, Plus2, Plus3, Minus1, Minus2, Minus3 };

struct Row {
  Layer inner, outer;
  float maxDeltaPhi, minZ, maxZ, maxDeltaR;
  bool starts;
};

/// The order decides that of the ntuplets, and that of the cleaning.
constexpr std::array<Row, 19> kPairTable{{
    {B1, B2, 522, -20, 20, 20, true},         {B1, Plus1, 730, 0, 30, 9, true},
    {B1, Minus1, 730, -30, 0, 9, true},       {B2, B3, 522, -22, 22, 20, true},
    {B2, Plus1, 626, 10, 30, 7, true},        {B2, Minus1, 626, -30, -10, 7, true},
    {Plus1, Plus2, 522, -70, 70, 5, true},    {Minus1, Minus2, 522, -70, 70, 5, true},
    {B3, B4, 626, -22, 22, 20, false},        {B3, Plus1, 626, 15, 30, 6, false},
    {B3, Minus1, 626, -30, -15, 6, false},    {Plus2, Plus3, 522, -70, 70, 5, false},
    {Minus2, Minus3, 522, -70, 70, 5, false}, {B1, B3, 522, -20, 20, 20, true},
    {B2, B4, 522, -22, 22, 20, true},         {B1, Plus2, 522, 0, 30, 9, true},
    {B1, Minus2, 522, -30, 0, 9, true},       {Plus1, Plus3, 522, -70, 70, 9, true},
    {Minus1, Minus3, 522, -70, 70, 9, true},
}};
constexpr std::size_t kAdjacentPairs = 13;
constexpr std::size_t kPairsWithoutForwardJumps = 15;

// Cluster lengths, in eighths of a pitch.
constexpr std::array<float, kBarrelLayers> kMinLengthToDisk{36, 28, 0, 0};
constexpr std::array<float, kBarrelLayers> kMaxLengthDifference{28, 20, 20, 20};

/// In rough proportion to the ntuplets that start on a pair.
std::uint16_t bucketsFor(const Row& row) {
  if (row.outer >= kBarrelLayers) return 128;
  return row.outer == B2 ? 1024 : 512;
}

}  // namespace

LayerPairs::LayerPairs(PairSelection selection) {
  for (std::uint32_t layer = 0; layer < kLayers; ++layer) lists_.push_back({layer, -INFINITY, INFINITY, 0});
  std::size_t count = selection.forwardJumps ? kPairTable.size() : kPairsWithoutForwardJumps;
  if (!selection.jumps) count = kAdjacentPairs;

  std::uint16_t buckets = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Row& row = kPairTable[i];
    const bool starts = selection.lateStarts ? row.starts : i < kInnermostPairs;
    LayerPair pair{row.maxDeltaPhi,
                   row.maxDeltaR,
                   INFINITY,
                   0,
                   row.minZ,
                   row.maxZ,
                   row.inner,
                   row.outer,
                   row.inner,
                   starts,
                   buckets,
                   starts ? bucketsFor(row) : std::uint16_t{0},
                   0};
    buckets += pair.buckets;
    if (row.outer < kBarrelLayers) pair.maxLengthDifference = kMaxLengthDifference[row.inner];
    if (pair.barrelToDisk()) {
      pair.minLength = kMinLengthToDisk[row.inner];
      const HitList narrow{row.inner, row.minZ, row.maxZ, pair.minLength};
      const auto found = std::ranges::find(lists_, narrow);
      pair.innerList = static_cast<std::uint8_t>(found - lists_.begin());
      if (found == lists_.end()) lists_.push_back(narrow);
    }
    pairs_.push_back(pair);
  }
  if (buckets > kBuckets) throw Error("the layer pairs need {} buckets, but there are {}", buckets, kBuckets);

  findJunctions();
  assignRounds();
}

void LayerPairs::findJunctions() {
  for (std::uint32_t layer = 0; layer < kLayers; ++layer) {
    Junction junction{layer, 0, 0, {}};
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const LayerPair& pair = pairs_[i];
      if (pair.outer != layer && pair.inner != layer) continue;
      (pair.outer == layer ? junction.incoming : junction.outgoing) |= 1U << i;
      junction.pairWith[pair.outer == layer ? pair.inner : pair.outer] = static_cast<std::uint8_t>(i);
    }
    if (junction.incoming != 0 && junction.outgoing != 0) junctions_.push_back(junction);
  }
}

void LayerPairs::assignRounds() {
  // Bit b of reach[a]: a path can lead from layer a to layer b. Pairs lead to higher layers only.
  std::array<unsigned, kLayers> reach{};
  for (unsigned layer = kLayers; layer-- > 0;) {
    reach[layer] = 1U << layer;
    for (const LayerPair& pair : pairs_) {
      if (pair.inner == layer) reach[layer] |= reach[pair.outer];
    }
  }
  const auto precedes = [&](const LayerPair& a, const LayerPair& b) { return (reach[a.outer] >> b.inner & 1) != 0; };
  for (auto pair = pairs_.begin(); pair != pairs_.end(); ++pair) {
    for (auto earlier = pairs_.begin(); earlier != pair; ++earlier) {
      if (precedes(*earlier, *pair) || precedes(*pair, *earlier)) {
        pair->round = std::max(pair->round, static_cast<std::uint8_t>(earlier->round + 1));
      }
    }
    if (pair->round >= kMaxRounds) throw Error("the layer pairs need more than {} rounds of cleaning", kMaxRounds);
  }
}

}  // namespace hitstream::pixel
