#pragma once

#include <cstdint>

#include "MixtureFit.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream::pixel {

struct MixtureSettings {
  std::uint32_t minHits;
  float minPt;  ///< GeV
  float errorScale;
  float errorFloor;     ///< cm
  float maxSeedError;   ///< cm
  float tripletStrays;  ///< 1/cm
  float strays;         ///< 1/cm
  float minWorth;
  std::uint32_t minTracks;
  std::uint32_t rounds;
};

/// The whole of MixtureVertexFinder.
struct FitVertices {
  static constexpr const char* kName = "FitVertices";
  static constexpr unsigned kThreads = 512;

  MixtureFit steps;
  MixtureSettings settings;
  /// Work space, with an element for each track.
  Span<MixtureTrack> selected;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  template <class Team>
  HS_DEVICE_INLINE void run(Team team) const {
    constexpr float kBinsPerCm = 100;
    // No pixel track measures a higher pT, in GeV. The limit keeps the sum in its range.
    constexpr float kHighestPt = 1000;
    const std::uint32_t size = steps.select(team, settings.minHits, settings.minPt);
    team.forEach(size, [&](std::uint32_t i) { selected[i] = measure(i); });
    Mixture mixture{steps.seed(
        team, size,
        [&](std::uint32_t i) {
          if (selected[i].weight * (settings.maxSeedError * settings.maxSeedError) < 1) return;
          steps.offerSeed(i, selected[i].z * kBinsPerCm, selected[i].weight);
        },
        [&](std::uint32_t i) { return Component{selected[i].z, 1, selected[i].weight}; })};
    for (std::uint32_t round = 0; round < settings.rounds; ++round) {
      team.forEach(size, [&](std::uint32_t i) { mixture.share(selected[i]); });
      steps.prune(team, mixture, round, settings.rounds, settings.minWorth);
    }
    team.forEach(mixture.components.size(), [&](std::uint32_t v) { steps.tallies[v] = {}; });
    team.forEach(size, [&](std::uint32_t i) {
      const std::uint32_t v = mixture.origin(selected[i]);
      if (v == Mixture::kStray) return;
      const float pt = math::min(kHighestPt, steps.fitOf(i).pt());
      steps.assign(i, v, selected[i].chi2(mixture.components[v].z), pt * pt);
    });
    steps.publish(team, mixture, size, settings.minTracks);
  }

 private:
  HS_INLINE MixtureTrack measure(std::uint32_t i) const {
    // A track that misses the beam by more than two errors is from a decay or a hard scatter, and is likely to miss
    // its vertex in z by as much.
    constexpr float kPromptChi2 = 4;
    const TrackFit& fit = steps.fitOf(i);
    const float floor = settings.errorFloor * settings.errorFloor;
    const float displaced = math::max(0.F, fit.tip * fit.tip - kPromptChi2 * (fit.tipVariance + floor));
    const float scaled = settings.errorScale * settings.errorScale * math::max(0.F, fit.zipVariance);
    const float weight = 1 / (scaled + floor + displaced * (1 + fit.cotTheta * fit.cotTheta));
    const float strays = steps.hitsOf(i) == 3 ? settings.tripletStrays : settings.strays;
    return {fit.zip, weight, MixtureTrack::kDensity * math::sqrt(weight), strays};
  }
};

}  // namespace hitstream::pixel
