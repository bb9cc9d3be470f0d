#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "hitstream/cli/tools/compare/Check.h"

namespace hitstream::compare {

/// The rows of one event, paired between A and B.
template <class Row>
struct Matching {
  struct Pair {
    const Row* a;
    const Row* b;
  };
  std::vector<Pair> pairs;
  std::vector<const Row*> onlyInA;
  std::vector<const Row*> onlyInB;

  /// How many rows of the larger side have no partner. A row that changed counts once, not once on each side.
  std::uint64_t unpaired() const { return std::max(onlyInA.size(), onlyInB.size()); }
};

/// Pairs rows, one to one, in the order of `key`. Two rows are partners if `close` holds for their keys.
template <class Row, class Key, class Close = std::equal_to<>>
Matching<Row> match(const std::vector<Row>& rowsA, const std::vector<Row>& rowsB, Key key, Close close = {}) {
  const auto keyOf = [&](const Row* row) { return std::invoke(key, *row); };
  const auto sorted = [&](const std::vector<Row>& rows) {
    std::vector<const Row*> order(rows.size());
    std::ranges::transform(rows, order.begin(), [](const Row& row) { return &row; });
    std::ranges::stable_sort(order, {}, keyOf);
    return order;
  };
  const auto orderA = sorted(rowsA);
  const auto orderB = sorted(rowsB);

  Matching<Row> found;
  auto a = orderA.begin();
  auto b = orderB.begin();
  while (a != orderA.end() && b != orderB.end()) {
    if (close(keyOf(*a), keyOf(*b))) {
      found.pairs.push_back({*a++, *b++});
    } else if (keyOf(*a) < keyOf(*b)) {
      found.onlyInA.push_back(*a++);
    } else {
      found.onlyInB.push_back(*b++);
    }
  }
  found.onlyInA.insert(found.onlyInA.end(), a, orderA.end());
  found.onlyInB.insert(found.onlyInB.end(), b, orderB.end());
  return found;
}

/// Lists the rows without a partner in `check`, and counts them as differing. `name` identifies a row.
template <class Row, class Name>
void countUnpaired(const Matching<Row>& matching, Check& check, const Name& name) {
  for (const Row* row : matching.onlyInA) check.note([&] { return name(*row) + ": only in A"; });
  for (const Row* row : matching.onlyInB) check.note([&] { return name(*row) + ": only in B"; });
  check.disagree(matching.unpaired());
}

}  // namespace hitstream::compare
