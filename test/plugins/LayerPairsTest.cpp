// A table of layer pairs that the finder has no room for is refused.

#include "support/Catch.h"
#include "topology/LayerPairs.h"

namespace hitstream::test {
namespace {
using pixel::LayerPairs;
using Rows = std::vector<pixel::PairRow>;

pixel::PairRow rowOf(unsigned inner, unsigned outer, float minZ = -20) {
  return {static_cast<std::uint8_t>(inner), static_cast<std::uint8_t>(outer), 500, minZ, 20, 10, 1};
}

/// Each layer is paired with the next.
Rows chainOf(unsigned layers) {
  Rows rows;
  for (unsigned layer = 1; layer < layers; ++layer) rows.push_back(rowOf(layer - 1, layer));
  return rows;
}

/// `within` is just inside a limit, and `beyond` just outside.
void checkLimit(const Rows& within, const Rows& beyond, const char* message) {
  INFO(message);
  CHECK_NOTHROW(LayerPairs(within));
  CHECK_THROWS_WITH(LayerPairs(beyond), says(message));
}

}  // namespace

TEST_CASE("a layer pair must be new, lead outwards, and have a window and shares that fit") {
  checkLimit({rowOf(8, 9)}, {rowOf(9, 10)}, "must lead to a higher layer");
  checkLimit({rowOf(1, 2)}, {rowOf(2, 2)}, "must lead to a higher layer");
  checkLimit({rowOf(0, 1), rowOf(0, 2)}, {rowOf(0, 1), rowOf(0, 1)}, "is given twice");
  const auto window = [](int maxDeltaPhi) { return Rows{{0, 1, maxDeltaPhi, -20, 20, 10, 1}}; };
  checkLimit(window(1024), window(1025), "window of 1025 in azimuth");
  checkLimit(window(0), window(-1), "window of -1 in azimuth");
  const auto shares = [](std::uint16_t count) { return Rows{rowOf(1, 2), {0, 1, 500, -20, 20, 10, count}}; };
  checkLimit(shares(511), shares(512), "more than 512 shares");
}

TEST_CASE("the layer pairs together must fit the finder's packed numbers") {
  checkLimit(chainOf(6), chainOf(7), "allow 7 hits on a track");
  checkLimit({rowOf(0, 4, 1), rowOf(0, 5, 2), rowOf(0, 6, 2)}, {rowOf(0, 4, 1), rowOf(0, 5, 2), rowOf(0, 6, 3)},
             "more than 2 ranges of z");

  // All pairs between the layers 0 to 3, 4 to 6, and 7 to 9.
  Rows dense;
  for (const auto& [first, end] : {std::pair{0U, 4U}, {4U, 7U}}) {
    for (unsigned inner = first; inner < end; ++inner) {
      for (unsigned outer = end; outer < pixel::kLayers; ++outer) dense.push_back(rowOf(inner, outer));
    }
  }
  checkLimit({dense.begin(), dense.end() - 1}, dense, "there are 33 layer pairs");

  // Each of these can share a track with the one before it, so each takes a round of its own.
  const Rows rounds{rowOf(0, 1), rowOf(1, 2), rowOf(2, 3), rowOf(3, 4),
                    rowOf(4, 5), rowOf(0, 2), rowOf(2, 4), rowOf(4, 6)};
  checkLimit({rounds.begin(), rounds.end() - 1}, rounds, "more than 7 rounds");
}

}  // namespace hitstream::test
