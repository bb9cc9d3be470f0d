#pragma once

#include <cstdint>

#include "hitstream/kernel/Views.h"

namespace hitstream::pixel {

/// Touching pixels, reduced to what a hit is made from. Charges are in electrons.
struct alignas(16) Cluster {
  std::uint16_t module;
  std::uint8_t firstRow;
  std::uint8_t lastRow;
  std::uint16_t firstColumn;
  std::uint16_t lastColumn;
  std::uint32_t charge;
  std::uint32_t firstDigi;  ///< the lowest position of its digis in the word list
  std::uint32_t firstRowCharge;
  std::uint32_t lastRowCharge;
  std::uint32_t firstColumnCharge;
  std::uint32_t lastColumnCharge;
};

struct ClusterCounts {
  std::uint32_t modules;  ///< with at least one valid digi
  std::uint32_t digis;    ///< payload words
  std::uint32_t clusters;
};

/// The clusters that pass the charge cut, ordered by module and then by first digi.
struct Clusters {
  List<Cluster> clusters;
  /// The first cluster of each module, then their number.
  Span<std::uint32_t> moduleStart;
  /// One element.
  Span<ClusterCounts> counts;

  template <class F>
  void visit(F&& f) {
    f(clusters);
    f(moduleStart);
    f(counts);
  }
};

}  // namespace hitstream::pixel
