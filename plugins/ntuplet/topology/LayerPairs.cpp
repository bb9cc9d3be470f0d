#include "topology/LayerPairs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "hitstream/base/Error.h"

namespace hitstream::pixel {
namespace {

enum Layer : std::uint8_t { B1, B2, B3, B4, Plus1, Plus2, Plus3, Minus1, Minus2, Minus3 };

// clang-format off
constexpr std::array<PairRow, 19> kPairTable{{
    {B1, B2, 522, -20, 20, 20, 220},      {B1, Plus1, 730, 0, 30, 9, 28},
    {B1, Minus1, 730, -30, 0, 9, 28},     {B2, B3, 522, -22, 22, 20, 44},
    {B2, Plus1, 626, 10, 30, 7, 10},      {B2, Minus1, 626, -30, -10, 7, 10},
    {Plus1, Plus2, 522, -70, 70, 5, 14},  {Minus1, Minus2, 522, -70, 70, 5, 14},
    {B3, B4, 626, -22, 22, 20, 0},        {B3, Plus1, 626, 15, 30, 6, 0},
    {B3, Minus1, 626, -30, -15, 6, 0},    {Plus2, Plus3, 522, -70, 70, 5, 0},
    {Minus2, Minus3, 522, -70, 70, 5, 0}, {B1, B3, 522, -20, 20, 20, 90},
    {B2, B4, 522, -22, 22, 20, 1},        {B1, Plus2, 522, 0, 30, 9, 12},
    {B1, Minus2, 522, -30, 0, 9, 12},     {Plus1, Plus3, 522, -70, 70, 9, 1},
    {Minus1, Minus3, 522, -70, 70, 9, 1},
}};
// clang-format on
constexpr std::size_t kAdjacentPairs = 13;
constexpr std::size_t kPairsWithoutForwardJumps = 15;

// Cluster lengths, in eighths of a pitch.
constexpr std::array<float, kBarrelLayers> kMinLengthToDisk{36, 28, 0, 0};
constexpr std::array<float, kBarrelLayers> kMaxLengthDifference{28, 20, 20, 20};

}  // namespace

std::vector<PairRow> standardPairs(PairSelection selection) {
  std::vector<PairRow> rows(kPairTable.begin(), kPairTable.end());
  if (!selection.forwardJumps) rows.resize(kPairsWithoutForwardJumps);
  if (!selection.jumps) rows.resize(kAdjacentPairs);
  if (!selection.lateStarts) {
    for (PairRow& row : std::span(rows).subspan(kInnermostPairs)) row.shares = 0;
  }
  return rows;
}

LayerPairs::LayerPairs(std::span<const PairRow> rows) {
  if (rows.size() > kMaxPairs) {
    throw InputError("there are {} layer pairs, but the track finder takes at most {}", rows.size(), kMaxPairs);
  }
  for (std::uint32_t layer = 0; layer < kLayers; ++layer) lists_.push_back({layer, -INFINITY, INFINITY, 0});
  for (const PairRow& row : rows) add(row);
  checkLists();
  checkLongestPath();
  findJunctions();
  assignRounds();
}

void LayerPairs::add(const PairRow& row) {
  const std::string name = fmt::format("the pair of layers {} and {}", row.inner, row.outer);
  if (row.inner >= row.outer || row.outer >= kLayers) {
    throw InputError("{} must lead to a higher layer, below {}", name, kLayers);
  }
  const auto same = [&](const LayerPair& pair) { return pair.inner == row.inner && pair.outer == row.outer; };
  if (std::ranges::any_of(pairs_, same)) throw InputError("{} is given twice", name);
  if (row.maxDeltaPhi < 0 || row.maxDeltaPhi > kMaxDeltaPhi) {
    throw InputError("{} has a window of {} in azimuth, which is not from 0 to {}", name, row.maxDeltaPhi,
                     kMaxDeltaPhi);
  }
  const unsigned taken = pairs_.empty() ? 0 : pairs_.back().firstShare + pairs_.back().shares;
  if (taken + row.shares > kStartShares) throw InputError("the layer pairs have more than {} shares", kStartShares);

  LayerPair pair{.maxDeltaPhi = static_cast<float>(row.maxDeltaPhi),
                 .maxDeltaR = row.maxDeltaR,
                 .maxLengthDifference = row.outer < kBarrelLayers ? kMaxLengthDifference[row.inner] : INFINITY,
                 .minLength = 0,
                 .minZ = row.minZ,
                 .maxZ = row.maxZ,
                 .inner = row.inner,
                 .outer = row.outer,
                 .innerList = row.inner,
                 .round = 0,
                 .shares = row.shares,
                 .firstShare = static_cast<std::uint16_t>(taken)};
  if (pair.barrelToDisk()) {
    pair.minLength = kMinLengthToDisk[row.inner];
    const HitList narrow{row.inner, row.minZ, row.maxZ, pair.minLength};
    const auto found = std::ranges::find(lists_, narrow);
    pair.innerList = static_cast<std::uint8_t>(found - lists_.begin());
    if (found == lists_.end()) lists_.push_back(narrow);
  }
  pairs_.push_back(pair);
}

void LayerPairs::checkLists() const {
  static_assert(kLayers + kBarrelLayers * (kMaxListsPerHit - 1) <= kMaxLists);
  for (std::uint32_t layer = 0; layer < kBarrelLayers; ++layer) {
    if (std::ranges::count(lists_, layer, &HitList::layer) > kMaxListsPerHit) {
      throw InputError("the pairs from layer {} to the disks have more than {} ranges of z", layer,
                       kMaxListsPerHit - 1);
    }
  }
}

void LayerPairs::checkLongestPath() const {
  // The most doublets on a path from each layer.
  std::array<unsigned, kLayers> doublets{};
  for (unsigned layer = kLayers; layer-- > 0;) {
    for (const LayerPair& pair : pairs_) {
      if (pair.inner == layer) doublets[layer] = std::max(doublets[layer], doublets[pair.outer] + 1);
    }
  }
  if (const unsigned hits = std::ranges::max(doublets) + 1; hits > kMaxHitsPerTrack) {
    throw InputError("the layer pairs allow {} hits on a track, which has room for {}", hits, kMaxHitsPerTrack);
  }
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
    rounds_ = std::max(rounds_, pair->round + 1U);
  }
  if (rounds_ > kMaxRounds) throw InputError("the layer pairs need more than {} rounds of cleaning", kMaxRounds);
}

}  // namespace hitstream::pixel
