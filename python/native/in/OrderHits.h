#pragma once

// The kernels that put the hits of MakeHits in the order that HitReader gives them.

#include <algorithm>

#include "hitstream/phase1/Clusters.h"
#include "in/MakeHits.h"

namespace hitstream::python {

/// By key, then by all the values of the hits if it has those, then by row.
struct Order {
  const MadeHit* made;

  HS_INLINE bool operator()(const Entry& a, const Entry& b) const {
    if (a.key != b.key) return a.key < b.key;
    const int order = made != nullptr && a.row < Entry::kLeftOut ? compare(made[a.row], made[b.row]) : 0;
    return order != 0 ? order < 0 : a.row < b.row;
  }

 private:
  HS_INLINE static int compare(const MadeHit& a, const MadeHit& b) {
    int order = 0;
    const auto by = [&](auto x, auto y) {
      if (order == 0 && x != y) order = x < y ? -1 : 1;
    };
    by(a.number, b.number);
    by(a.position.x, b.position.x);
    by(a.position.y, b.position.y);
    by(a.position.z, b.position.z);
    by(a.local.varianceX, b.local.varianceX);
    by(a.local.varianceY, b.local.varianceY);
    by(a.shape.sizeY, b.shape.sizeY);
    by(a.shape.sizeX, b.shape.sizeX);
    by(a.shape.phi, b.shape.phi);
    by(a.charge, b.charge);
    by(a.local.x, b.local.x);
    by(a.local.y, b.local.y);
    by(a.id, b.id);
    return order;
  }
};

/// One round of a merge sort: each entry counts those before it in the neighbouring run.
struct MergeRuns {
  static constexpr const char* kName = "MergeRuns";

  Span<const Entry> from;
  Span<Entry> to;
  /// Of the sorted runs; a power of two.
  std::uint32_t width;
  Order order;

  HS_INLINE std::size_t size() const { return from.size(); }
  HS_INLINE void operator()(std::uint32_t i) const {
    const Entry own = from[i];
    const std::uint32_t other = (i & ~(width - 1)) ^ width;
    const std::uint32_t left = other < from.size() ? from.size() - other : 0;
    const std::uint32_t before =
        firstNot(left < width ? left : width, [&](std::uint32_t k) { return order(from[other + k], own); });
    to[(i & ~width) + before] = own;
  }
};

/// Counts rows that share a number as faults.
struct FindTwins {
  static constexpr const char* kName = "FindTwins";

  Span<const Entry> sorted;
  Span<HitTally> tally;

  HS_INLINE std::size_t size() const { return sorted.size(); }
  HS_INLINE void operator()(std::uint32_t i) const {
    if (i != 0 && sorted[i].row < Entry::kLeftOut && sorted[i].key == sorted[i - 1].key)
      atomic::add(tally[0].faults, 1U);
  }
};

struct PlaceHits {
  static constexpr const char* kName = "PlaceHits";

  Span<const MadeHit> made;
  Span<const Entry> sorted;
  Span<const Array> labelColumns;
  bool hasModules;
  Span<HitTally> tally;
  pixel::Hits hits;
  Span<pixel::ClusterCounts> counts;
  /// Column by column, each with the room of all rows.
  Span<std::uint64_t> labels;

  HS_INLINE std::size_t size() const { return sorted.size() - tally[0].leftOut; }
  HS_INLINE void operator()(std::uint32_t i) const {
    const std::uint32_t row = sorted[i].row;
    const MadeHit& hit = made[row];
    hits.positions[i] = hit.position;
    hits.locals[i] = hit.local;
    hits.shapes[i] = hit.shape;
    hits.charges[i] = hit.charge;
    for (std::uint32_t k = 0; k < labelColumns.size(); ++k) labels[k * sorted.size() + i] = labelColumns[k].bits(row);
    if (i == 0) {
      counts[0].clusters = static_cast<std::uint32_t>(size());
      hits.positions.resize(counts[0].clusters);
    }
    const MadeHit& last = made[sorted[i == 0 ? 0 : i - 1].row];
    if (i == 0 || last.shape.module != hit.shape.module) {
      if (hasModules) atomic::add(counts[0].modules, 1U);
    } else if (last.position.x == hit.position.x && last.position.y == hit.position.y &&
               last.position.z == hit.position.z) {
      atomic::add(tally[0].repeated, 1U);
    }
  }
};

/// The first hit of each layer and of each module.
struct FindStarts {
  static constexpr const char* kName = "FindStarts";

  Span<const MadeHit> made;
  Span<const Entry> sorted;
  pixel::Hits hits;
  Span<std::uint32_t> moduleStart;
  bool hasModules;
  /// In the standard job, whose hits know no layer: the first module of each.
  Span<const std::uint32_t> firstModules;

  HS_INLINE std::size_t size() const { return hits.layerStart.size() + moduleStart.size(); }
  HS_INLINE void operator()(std::uint32_t i) const {
    const std::uint32_t layers = hits.layerStart.size();
    if (i >= layers) {
      moduleStart[i - layers] = hasModules ? startOf(i - layers) : 0;
    } else if (firstModules.size() != 0) {
      hits.layerStart[i] = startOf(firstModules[i]);
    } else {
      hits.layerStart[i] = firstNot(hits.size(), [&](std::uint32_t k) { return made[sorted[k].row].layer < i; });
    }
  }

 private:
  HS_INLINE std::uint32_t startOf(std::uint32_t module) const {
    return firstNot(hits.size(), [&](std::uint32_t k) { return hits.shapes[k].module < module; });
  }
};

}  // namespace hitstream::python
