#pragma once

#include <cstdint>

#include "fit/Candidate.h"
#include "fit/FitQueue.h"
#include "fit/Quality.h"
#include "hitstream/phase1/Geometry.h"

namespace hitstream::pixel {

enum class FitMethod : std::uint8_t { BrokenLine, Riemann };

/// What the fit of any method and traversal takes and fills. Fit i is that of task i of the queue.
struct Fitting {
  Hits hits;
  Span<const ModuleGeometry> modules;
  FitQueue queue;
  double field;  ///< GeV per cm of radius
  double inverseField;
  /// A longer track is fitted on its first hits: 4 or 5.
  unsigned mostHits;
  QualityCuts cuts;
  Tracks tracks;
  List<Candidate> candidates;

  template <class Real = double>
  HS_INLINE FitHit<Real> fitHit(std::uint32_t hit) const {
    const HitPosition position = hits.positions[hit];
    const HitLocal local = hits.locals[hit];
    const ModuleGeometry& module = modules[hits.shapes[hit].module];
    return {position.x,     position.y,     position.z,     local.varianceX, local.varianceY, module.axisX.x,
            module.axisX.y, module.axisX.z, module.axisY.x, module.axisY.y,  module.axisY.z};
  }

  /// Stores and classifies fit i.
  HS_INLINE void finish(std::uint32_t i, const Helix<double>& helix) const {
    const FitTask task = queue[i];
    const TrackFit fit = toTrackFit(helix, field, inverseField);
    const bool finite = isFinite(fit);
    const bool loose = finite & (task.doomed == 0) & cuts.isLoose(fit, task.size + 1);
    tracks.fits[i] = finite ? fit : TrackFit{};
    tracks.statuses[task.track] = {loose ? Quality::Loose : Quality::Bad, i};
    if (loose) nominate(task, fit.tip);
  }

  /// Hands a loose track to the cleaning.
  HS_INLINE void nominate(const FitTask& task, float tip) const {
    Candidate made{task.track, math::bitCast<std::uint32_t>(math::abs(tip)), 0, {}};
    HS_UNROLL
    for (unsigned k = 0; k < kMaxDoubletsPerTrack; ++k) made.rounds |= k < task.size ? 1U << task.roundOf(k) : 0;
    Candidate& candidate = candidates[atomic::add(*candidates.counter(), 1U)] = made;
    HS_UNROLL
    for (unsigned k = 0; k < kMaxDoubletsPerTrack; ++k) {
      if (k < task.size) candidate.doublets[made.placeOf(task.roundOf(k))] = task.doublets[k];
    }
  }
};

}  // namespace hitstream::pixel
