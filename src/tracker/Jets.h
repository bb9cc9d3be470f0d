#pragma once

#include <cstdint>

#include "hitstream/base/Table.h"
#include "hitstream/kernel/Views.h"

namespace hitstream::pixel {

struct alignas(16) Jet {
  float pt;  ///< GeV
  float eta;
  float phi;
  std::uint32_t tracks;
};

struct Jets {
  /// By descending pT.
  List<Jet> jets;

  HS_INLINE std::uint32_t size() const { return jets.size(); }

  static void columns(Columns<Jets>& columns) {
    columns.addNumber("jet");
    columns.add("pt", "GeV", "sum of the pt of its tracks", [](const Jets& all, auto row) { return all.jets[row].pt; });
    columns.add("eta", "", "pseudorapidity", [](const Jets& all, auto row) { return all.jets[row].eta; });
    columns.add("phi", "rad", "azimuth", [](const Jets& all, auto row) { return all.jets[row].phi; });
    columns.add("n_tracks", "", "number of tracks",
                [](const Jets& all, auto row) { return static_cast<std::int32_t>(all.jets[row].tracks); });
  }

  template <class F>
  void visit(F&& f) {
    f(jets);
  }
};

/// The sum of the pT of an event's jets.
struct Ht {
  /// One value, in GeV.
  Span<float> sum;

  HS_INLINE std::uint32_t size() const { return sum.size(); }

  static void columns(Columns<Ht>& columns) {
    columns.add("ht", "GeV", "sum of the pt of the jets", [](const Ht& ht, auto row) { return ht.sum[row]; });
  }

  template <class F>
  void visit(F&& f) {
    f(sum);
  }
};

}  // namespace hitstream::pixel
