#pragma once

#include <cstdint>

#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Kernel.h"
#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {

/// Where one histogram lies among the counters of an event: its underflow, bins and overflow, then its count of NaNs.
struct Axis {
  static constexpr std::uint32_t kBeyondBins = 3;

  std::uint32_t first;
  std::uint32_t bins;
  float low;
  float high;

  /// In single precision, as Histogram::fill().
  template <class T>
  HS_INLINE void fill(std::uint32_t* counters, T entry) const {
    const auto value = static_cast<float>(entry);
    std::uint32_t place = value >= high ? bins + 1 : bins + 2;
    if (value < low) {
      place = 0;
    } else if (value < high) {
      const auto bin = static_cast<std::uint32_t>((value - low) / (high - low) * static_cast<float>(bins));
      place = bin < bins ? bin + 1 : bins;
    }
    atomic::add(counters[first + place], 1U);
  }
};

/// The reference's histograms.
struct Axes {
  Axis clusterN, clusterPerModuleN, digiAdc, digiN;
  Axis hitCharge, hitGr, hitGx, hitGy, hitGz, hitLex, hitLey, hitLx, hitLy, hitN, hitSizeX, hitSizeY, moduleN;
  Axis trackChi2, trackEta, trackN, trackHits, trackPhi, trackPt, trackQuality;
  Axis trackTip, trackTipZoom, trackZip, trackZipZoom;
  Axis vertexChi2, vertexN, vertexNdof, vertexPt2, vertexZ;
};

/// Counts one event's entries, so that some 30 kB cross the link in place of all its products.
struct FillHistograms {
  static constexpr const char* kName = "FillHistograms";
  static constexpr unsigned kThreads = 1024;
  /// They are counted in shared memory.
  static constexpr std::uint32_t kMostCounters = 8192;

  Axes axes;
  Digis digis;
  Clusters clusters;
  Hits hits;
  Tracks tracks;
  Vertices vertices;
  Span<std::uint32_t> result;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  template <class Team>
  HS_DEVICE_INLINE void run(const Team& team, std::uint32_t* counters) const {
    team.forEach(result.size(), [&](std::uint32_t i) { counters[i] = 0; });
    const ClusterCounts counts = clusters.counts[0];
    team.forEach(digis.digis.size(), [&](std::uint32_t i) { axes.digiAdc.fill(counters, digis.digis[i].charge); });
    // As in the reference, these are the first modules by index, not those that have data.
    team.forEach(clusters.moduleStart.size() != 0 ? counts.modules : 0, [&](std::uint32_t i) {
      axes.clusterPerModuleN.fill(counters, clusters.moduleStart[i + 1] - clusters.moduleStart[i]);
    });
    team.forEach(hits.size(), [&](std::uint32_t i) { fillHit(counters, i); });
    const std::uint32_t loose = team.select(
        tracks.size(), [&](std::uint32_t i) { return tracks.quality(i) >= Quality::Loose; },
        [&](std::uint32_t i, std::uint32_t /*rank*/) { fillTrack(counters, i); });
    team.forEach(vertices.size(), [&](std::uint32_t i) { fillVertex(counters, vertices.vertices[i]); });
    team.forEach(1, [&](std::uint32_t /*only*/) {
      axes.moduleN.fill(counters, counts.modules);
      axes.digiN.fill(counters, counts.digis);
      axes.clusterN.fill(counters, counts.clusters);
      axes.hitN.fill(counters, hits.size());
      axes.trackN.fill(counters, loose);
      axes.vertexN.fill(counters, vertices.size());
    });
  }

  HS_INLINE void fillHit(std::uint32_t* counters, std::uint32_t hit) const {
    const HitPosition position = hits.positions[hit];
    const HitLocal local = hits.locals[hit];
    const HitShape shape = hits.shapes[hit];
    axes.hitCharge.fill(counters, hits.charges[hit]);
    axes.hitGr.fill(counters, position.r);
    axes.hitGx.fill(counters, position.x);
    axes.hitGy.fill(counters, position.y);
    axes.hitGz.fill(counters, position.z);
    axes.hitLex.fill(counters, local.varianceX);
    axes.hitLey.fill(counters, local.varianceY);
    axes.hitLx.fill(counters, local.x);
    axes.hitLy.fill(counters, local.y);
    axes.hitSizeX.fill(counters, shape.sizeX);
    axes.hitSizeY.fill(counters, shape.sizeY);
  }

  HS_INLINE void fillTrack(std::uint32_t* counters, std::uint32_t track) const {
    const TrackFit fit = tracks.fit(track);
    axes.trackChi2.fill(counters, fit.chi2);
    axes.trackEta.fill(counters, fit.eta);
    axes.trackHits.fill(counters, tracks.ntuplets[track].size());
    axes.trackPhi.fill(counters, fit.phi);
    axes.trackPt.fill(counters, fit.pt());
    axes.trackQuality.fill(counters, static_cast<int>(tracks.quality(track)));
    axes.trackTip.fill(counters, fit.tip);
    axes.trackTipZoom.fill(counters, fit.tip);
    axes.trackZip.fill(counters, fit.zip);
    axes.trackZipZoom.fill(counters, fit.zip);
  }

  HS_INLINE void fillVertex(std::uint32_t* counters, const Vertex& vertex) const {
    axes.vertexChi2.fill(counters, vertex.chi2);
    axes.vertexNdof.fill(counters, vertex.ndof);
    axes.vertexPt2.fill(counters, vertex.sumPt2);
    axes.vertexZ.fill(counters, vertex.z);
  }
};

}  // namespace hitstream::pixel
