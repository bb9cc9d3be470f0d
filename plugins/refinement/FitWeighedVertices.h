#pragma once

#include <cstdint>

#include "MixtureFit.h"
#include "Sweeps.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream::pixel {

/// See Mixture::misfit.
inline constexpr float kMisfit = 0.04F;
/// The fall of the demand on a vertex with the logarithm of the number of tracks: among more, a collision is likelier.
inline constexpr float kCrowdCredit = 0.7F;
/// The mean of 1 - grip to which the errors of the tracks are scaled. Exact errors give 1/8; this has a margin.
inline constexpr float kMeanSlack = 0.1F;
/// The factor on the variances of the tracks: at first, and its limits.
inline constexpr float kFirstScale2 = 1.25F;
inline constexpr float kLeastScale2 = 0.85F;
inline constexpr float kMostScale2 = 9.F;
/// Some vertices hold two collisions. At this many vertices in a cm, the variance of one of 20 tracks is doubled.
inline constexpr float kBlurringCrowd = 9.F;
/// A seed is not needed if a sharper one is within this chi2 of it.
inline constexpr float kSameSeed = 0.3F;

struct WeighedSettings {
  std::uint32_t minHits;
  float minPt;         ///< GeV
  float maxSeedError;  ///< cm
  float minWorth;
  std::uint32_t minTracks;
  std::uint32_t maxRounds;
};

/// The whole of GeneralVertexFinder.
struct FitWeighedVertices {
  static constexpr const char* kName = "FitWeighedVertices";
  static constexpr unsigned kThreads = 512;
  static constexpr unsigned kCalibrations = 2;
  static constexpr unsigned kFewestRounds = 6;

  struct Residuals {
    ExactSum slack;
    ExactSum tracks;
  };

  /// Over the event's tracks. They start as zeros.
  struct Totals {
    ExactSum z;
    ExactSum distance;
    Residuals residuals[kCalibrations];
  };

  /// What a vertex rests on: the log-odds of all its tracks against being strays, and the two highest with their
  /// tracks.
  struct Pillars {
    ExactSum all{};
    atomic::Key64 first = 0;
    atomic::Key64 second = 0;
  };

  MixtureFit steps;
  Sweeps sweeps;
  WeighedSettings settings;
  Span<Totals> totals;
  /// Work space of kBins.
  Span<Pillars> pillars;

  template <class Step>
  static FitWeighedVertices of(Step& step, const Tracks& tracks, const WeighedSettings& settings) {
    return {MixtureFit::of(step, tracks), Sweeps(step, tracks.capacity()), settings, step.template zeroed<Totals>(1),
            step.template allocate<Pillars>(MixtureFit::kBins)};
  }

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  /// The team also gives each track its row in the sweeps, and makes these; see SweepingBlock.
  template <class Team>
  HS_DEVICE_INLINE void run(Team team) const {
    const std::uint32_t size = steps.select(team, settings.minHits, settings.minPt);
    const Spread spread = spreadOf(team, size);
    team.arrange(sweeps, size);
    team.forEach(size,
                 [&](std::uint32_t i) { sweeps.enter(sweeps.rows[i], Clues::of(steps.fitOf(i), steps.hitsOf(i))); });
    float scale2 = kFirstScale2;
    team.weigh(sweeps, size, spread, scale2);
    Mixture mixture = seed(team, size, spread);
    const float crowd = roughLog(static_cast<float>(math::min(4000U, math::max(250U, size))) / 1000);
    const float minWorth = settings.minWorth - kCrowdCredit * crowd;
    // The satellites of a large vertex go one by one, so the fit lasts for as long as any does.
    for (std::uint32_t round = 0, before = 0; round < settings.maxRounds && mixture.components.size() != 0; ++round) {
      if (round >= kFewestRounds && mixture.components.size() == before) break;
      before = mixture.components.size();
      // Once most of the seeds have gone.
      if (const std::uint32_t turn = round - (kFewestRounds / 2 + 1); turn < kCalibrations) {
        scale2 = calibrate(team, mixture, size, scale2, totals[0].residuals[turn]);
        team.weigh(sweeps, size, spread, scale2);
      }
      team.share(sweeps, size, mixture.components);
      steps.prune(team, mixture, round, kFewestRounds, minWorth);
    }
    if (mixture.components.size() != 0) assign(team, mixture, size);
    const auto vertices = static_cast<float>(mixture.components.size());
    team.forEach(mixture.components.size(), [&](std::uint32_t v) {
      Component& vertex = mixture.components[v];
      const float near = (vertices - 1) * spread.densityAt(vertex.z) / kBlurringCrowd;
      vertex.weight /= 1 + squared(near) * math::sqrt(vertex.tracks / 20);
      if (restsOnLooper(v, minWorth)) steps.tallies[v].tracks = 0;
    });
    steps.publish(team, mixture, size, settings.minTracks);
  }

 private:
  template <class Team>
  HS_DEVICE_INLINE Spread spreadOf(Team team, std::uint32_t size) const {
    constexpr float kLeastWidth = 1;  // cm
    const auto count = static_cast<float>(math::max(1U, size));
    team.forEach(size, [&](std::uint32_t i) { totals[0].z.add(sweeps.zs[i] = Clues::zOf(steps.fitOf(i))); });
    const float centre = totals[0].z.value() / count;
    team.forEach(size, [&](std::uint32_t i) { totals[0].distance.add(math::abs(sweeps.zs[i] - centre)); });
    return {centre, kLeastWidth + 1.6F * totals[0].distance.value() / count};
  }

  template <class Team>
  HS_DEVICE_INLINE Mixture seed(Team team, std::uint32_t size, Spread spread) const {
    // In cm. Bins are 80 um wide at the centre, and widen so that they cover any beam.
    constexpr float kWidening = 16;
    constexpr std::uint32_t kRivals = 3;
    const auto offer = [&](std::uint32_t i) {
      const WeighedTrack track = sweeps.tracks[sweeps.rows[i]];
      if (track.sharpness() * squared(settings.maxSeedError) < 1) return;
      const float z = track.z - spread.centre;
      steps.offerSeed(i, 0.5F * MixtureFit::kBins * z / (math::abs(z) + kWidening), track.sharpness());
    };
    // Until the first round, the worth of a seed is its sharpness.
    const auto start = [&](std::uint32_t i) {
      const WeighedTrack track = sweeps.tracks[sweeps.rows[i]];
      return Component{track.z, 1, track.weight, track.sharpness()};
    };
    Mixture mixture{steps.seed(team, size, offer, start), kMisfit};
    const Span<Component> all = mixture.components;
    const auto isNeeded = [&](std::uint32_t v) {
      bool needed = true;
      for (std::uint32_t u = v - math::min(v, kRivals); u < math::min(all.size(), v + kRivals + 1); ++u) {
        const bool isApart = squared(all[u].z - all[v].z) * all[v].weight > kSameSeed;
        needed &= isApart || all[u].worth <= all[v].worth;
      }
      return needed;
    };
    steps.renew(team, mixture, isNeeded, [&](std::uint32_t v) { return all[v]; });
    return mixture;
  }

  /// A better factor on the tracks' variances, from their residuals in the larger vertices. So a page's material and
  /// resolutions need not be exact.
  template <class Team>
  HS_DEVICE_INLINE float calibrate(Team team, const Mixture& mixture, std::uint32_t size, float scale2,
                                   Residuals& sums) const {
    constexpr float kFewestTracks = 6;
    // As if so many more tracks agreed with the present factor.
    constexpr float kInertia = 50;
    team.judge(sweeps, size, mixture.components);
    team.forEach(size, [&](std::uint32_t row) {
      const Verdict verdict = sweeps.verdicts[row];
      if (verdict.vertex < 0) return;
      const float tracks = mixture.components[static_cast<std::uint32_t>(verdict.vertex)].tracks;
      if (tracks < kFewestTracks) return;
      sums.slack.add(verdict.prompt * verdict.slack);
      sums.tracks.add(verdict.prompt * (1 - 1 / tracks));
    });
    const float ratio = (sums.slack.value() / kMeanSlack + kInertia) / (sums.tracks.value() + kInertia);
    // The slack grows more slowly than the variance.
    return math::min(kMostScale2, math::max(kLeastScale2, scale2 * ratio * math::sqrt(ratio)));
  }

  /// Gives each track to its likeliest vertex, and finds the pillars.
  template <class Team>
  HS_DEVICE_INLINE void assign(Team team, const Mixture& mixture, std::uint32_t size) const {
    team.forEach(mixture.components.size(), [&](std::uint32_t v) {
      steps.tallies[v] = {};
      pillars[v] = {};
    });
    team.judge(sweeps, size, mixture.components);
    team.forEach(size, [&](std::uint32_t i) {
      const Verdict verdict = sweeps.verdicts[sweeps.rows[i]];
      if (verdict.vertex < 0) return;
      const auto v = static_cast<std::uint32_t>(verdict.vertex);
      steps.assign(i, v, verdict.chi2, squared(1 - 1 / verdict.odds) * surePt2(steps.fitOf(i), steps.hitsOf(i), size));
      const float support = roughLog(verdict.odds);
      const atomic::Key64 key = atomic::Key64{math::bitCast<std::uint32_t>(support)} << 32 | i;
      pillars[v].all.add(support);
      // In any order, all keys but the highest lose once.
      atomic::max(pillars[v].second, math::min(key, atomic::max(pillars[v].first, key)));
    });
  }

  HS_INLINE bool restsOnLooper(std::uint32_t v, float minWorth) const {
    const Pillars& own = pillars[v];
    if (own.second == 0) return false;
    const auto fitOf = [&](atomic::Key64 key) { return steps.fitOf(static_cast<std::uint32_t>(key)); };
    const auto supportOf = [](atomic::Key64 key) {
      return math::bitCast<float>(static_cast<std::uint32_t>(key >> 32));
    };
    const float rest = own.all.value() - supportOf(own.first) - supportOf(own.second);
    return rest - static_cast<float>(steps.tallies[v].tracks - 2) < 2 * minWorth &&
           areOneLooper(fitOf(own.first), fitOf(own.second));
  }
};

}  // namespace hitstream::pixel
