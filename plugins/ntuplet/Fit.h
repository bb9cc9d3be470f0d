#pragma once

#include <cstdint>

#include "Paths.h"
#include "Quality.h"

namespace hitstream::pixel {

/// A loose track, as the cleaning needs it.
struct alignas(16) Candidate {
  std::uint32_t track;
  /// The bits of abs(tip), which rise with it.
  std::uint32_t tipBits;
  /// Bit r is set if it has a doublet in round r of the cleaning. It is 0 once the track is demoted.
  std::uint32_t rounds;
  /// In the order of their rounds.
  std::uint32_t doublets[kMaxDoubletsPerTrack];

  /// The lowest wins a doublet.
  HS_INLINE atomic::Key64 bid() const { return atomic::Key64{tipBits} << 32 | track; }
  HS_INLINE unsigned placeOf(unsigned round) const { return math::countBits(rounds & ((1U << round) - 1)); }
};

enum class FitMethod : std::uint8_t { BrokenLine, Riemann };

/// What the fit of any method and traversal takes and fills. Fit i is that of task i of the queue.
struct Fitting {
  static constexpr unsigned kRoundBits = 3;
  static_assert(kMaxRounds < 1U << kRoundBits);

  Hits hits;
  Span<const ModuleGeometry> modules;
  Span<const LayerPair> pairs;
  Span<const Node> nodes;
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

  /// The round of the cleaning for each doublet of a track, in kRoundBits each. Those beyond its size have kMaxRounds.
  HS_INLINE std::uint32_t roundsOf(const FitTask& task) const {
    std::uint32_t rounds = 0;
    HS_UNROLL
    for (unsigned k = 0; k < kMaxDoubletsPerTrack; ++k) {
      const unsigned round = pairs[nodes[k < task.size ? task.doublets[k] : task.doublets[0]].key.pair()].round;
      rounds |= (k < task.size ? round : kMaxRounds) << k * kRoundBits;
    }
    return rounds;
  }

  /// Stores and classifies fit i.
  HS_INLINE void finish(std::uint32_t i, std::uint32_t rounds, const Helix<double>& helix) const {
    const FitTask task = queue[i];
    const TrackFit fit = toTrackFit(helix, field, inverseField);
    const bool finite = isFinite(fit);
    const bool loose = finite & (task.doomed == 0) & cuts.isLoose(fit, task.size + 1);
    tracks.fits[i] = finite ? fit : TrackFit{};
    tracks.statuses[task.track] = {loose ? Quality::Loose : Quality::Bad, i};
    if (loose) nominate(task, rounds, fit.tip);
  }

  /// Hands a loose track to the cleaning.
  HS_INLINE void nominate(const FitTask& task, std::uint32_t rounds, float tip) const {
    const auto roundOf = [rounds](unsigned k) { return (rounds >> k * kRoundBits) % (1U << kRoundBits); };
    Candidate made{task.track, math::bitCast<std::uint32_t>(math::abs(tip)), 0, {}};
    HS_UNROLL
    for (unsigned k = 0; k < kMaxDoubletsPerTrack; ++k) made.rounds |= (1U << roundOf(k)) % (1U << kMaxRounds);
    Candidate& candidate = candidates[atomic::add(*candidates.counter(), 1U)] = made;
    HS_UNROLL
    for (unsigned k = 0; k < kMaxDoubletsPerTrack; ++k) {
      if (k < task.size) candidate.doublets[made.placeOf(roundOf(k))] = task.doublets[k];
    }
  }
};

/// The CPU fits one track in each SIMD lane.
struct FitOnHost {
  static constexpr const char* kName = "FitOnHost";

  Fitting fitting;
  FitMethod method;

  void onHost(const KernelContext& context) const;
};

/// The GPU fits one track in each thread. The variants are separate kernels, so that the usual one needs few registers.
template <FitMethod Method, unsigned MostHits>
struct Fit {
  static constexpr const char* kName = "Fit";
  static constexpr unsigned kThreads = 64;
  static constexpr unsigned kBlocks = 48;
  static constexpr unsigned kBlocksPerMultiprocessor = MostHits == 4 ? 8 : 1;

  Fitting fitting;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

using BrokenLineFit = Fit<FitMethod::BrokenLine, 4>;
using LongBrokenLineFit = Fit<FitMethod::BrokenLine, 5>;
using RiemannFit = Fit<FitMethod::Riemann, 5>;

}  // namespace hitstream::pixel
