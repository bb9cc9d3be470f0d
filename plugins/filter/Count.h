#pragma once

// What the filters count. A cut has a Product with size(), and says whether one of its rows counts.

#include "hitstream/kernel/Kernel.h"
#include "hitstream/tracker/Jets.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {

struct TrackCut {
  using Product = Tracks;
  static constexpr const char* kName = "CountTracks";
  static constexpr unsigned kBlocks = 4;
  static constexpr unsigned kThreads = 256;

  std::uint32_t minHits;
  float minPt;
  float maxAbsEta;
  float minAbsTip;
  float maxChi2;

  HS_INLINE bool counts(const Tracks& tracks, std::uint32_t track) const {
    if (!tracks.passes(track, minHits, minPt)) return false;
    const TrackFit& fit = tracks.fits[tracks.statuses[track].fit()];
    return math::abs(fit.eta) <= maxAbsEta && math::abs(fit.tip) >= minAbsTip && fit.chi2 <= maxChi2;
  }
};

struct VertexCut {
  using Product = Vertices;
  static constexpr const char* kName = "CountVertices";
  static constexpr unsigned kBlocks = 1;
  static constexpr unsigned kThreads = 32;

  int minTracks;
  float minSumPt2;

  HS_INLINE bool counts(const Vertices& all, std::uint32_t vertex) const {
    return all.vertices[vertex].ndof + 1 >= minTracks && all.vertices[vertex].sumPt2 >= minSumPt2;
  }
};

struct JetCut {
  using Product = Jets;
  static constexpr const char* kName = "CountJets";
  static constexpr unsigned kBlocks = 1;
  static constexpr unsigned kThreads = 32;

  float minPt;
  float maxAbsEta;
  std::uint32_t minTracks;

  HS_INLINE bool counts(const Jets& all, std::uint32_t row) const {
    const Jet jet = all.jets[row];
    return jet.pt >= minPt && math::abs(jet.eta) <= maxAbsEta && jet.tracks >= minTracks;
  }
};

template <class Cut>
struct Count {
  static constexpr const char* kName = Cut::kName;
  static constexpr unsigned kThreads = Cut::kThreads;

  typename Cut::Product product;
  Cut cut;
  /// Starts as one zero.
  Span<std::uint32_t> count;

  void onHost(const KernelContext& /*context*/) const {
    for (std::uint32_t row = 0; row < product.size(); ++row) count[0] += cut.counts(product, row) ? 1 : 0;
  }
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
