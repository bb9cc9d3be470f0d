#pragma once

#include <cstdint>

#include "Mixture.h"
#include "hitstream/kernel/Kernel.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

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

/// The sums over the tracks that a vertex ends with.
struct Tally {
  ExactSum chi2{};
  ExactSum pt2{};
  std::uint32_t tracks = 0;
  std::int32_t number = VertexTrack::kNoise;
};

/// The whole of the mixture's fit. Its few hundred tracks are work for one block.
struct FitVertices {
  static constexpr const char* kName = "FitVertices";
  static constexpr unsigned kThreads = 512;
  /// Each bin of z that holds a precise track starts with a vertex. The outermost bins take all that lies beyond.
  static constexpr unsigned kBins = 4096;
  static constexpr float kBinsPerCm = 100;

  Tracks tracks;
  MixtureSettings settings;
  /// Has room for kBins vertices, and for all the tracks.
  Vertices result;
  /// Work space, with an element for each track.
  Span<MixtureTrack> selected;
  // Work space of kBins each.
  Span<atomic::Key64> seeds;
  Span<Component> even;
  Span<Component> odd;
  Span<Tally> tallies;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  template <class Team>
  HS_DEVICE_INLINE void run(Team team) const {
    const std::uint32_t size = select(team);
    Mixture mixture{{even.data(), seed(team, size)}};
    for (std::uint32_t round = 0; round < settings.rounds; ++round) {
      // The demand rises over the first half of the rounds, so that close vertices can move apart before it bites.
      const float minWorth =
          settings.minWorth * math::min(1.F, static_cast<float>(2 * round) / static_cast<float>(settings.rounds));
      const Span<Component> next = round % 2 == 0 ? odd : even;
      team.forEach(size, [&](std::uint32_t i) { mixture.share(selected[i]); });
      team.forEach(mixture.components.size(), [&](std::uint32_t v) { mixture.appraise(v); });
      const std::uint32_t left = team.select(
          mixture.components.size(), [&](std::uint32_t v) { return !mixture.goes(v, minWorth); },
          [&](std::uint32_t v, std::uint32_t rank) { next[rank] = mixture.successor(v, minWorth); });
      mixture = {{next.data(), left}};
    }
    assign(team, mixture, size);
    publish(team, mixture, size);
  }

 private:
  HS_INLINE MixtureTrack measure(std::uint32_t track) const {
    // A track that misses the beam by more than two errors is from a decay or a hard scatter, and is likely to miss
    // its vertex in z by as much.
    constexpr float kPromptChi2 = 4;
    const TrackFit& fit = tracks.fits[tracks.statuses[track].fit()];
    const float floor = settings.errorFloor * settings.errorFloor;
    const float displaced = math::max(0.F, fit.tip * fit.tip - kPromptChi2 * (fit.tipVariance + floor));
    const float scaled = settings.errorScale * settings.errorScale * math::max(0.F, fit.zipVariance);
    const float weight = 1 / (scaled + floor + displaced * (1 + fit.cotTheta * fit.cotTheta));
    const float strays = tracks.ntuplets[track].size() == 3 ? settings.tripletStrays : settings.strays;
    return {fit.zip, weight, MixtureTrack::kDensity * math::sqrt(weight), strays};
  }

  template <class Team>
  HS_DEVICE_INLINE std::uint32_t select(Team team) const {
    const std::uint32_t size = team.template select<4>(
        tracks.size(), [&](std::uint32_t track) { return tracks.passes(track, settings.minHits, settings.minPt); },
        [&](std::uint32_t track, std::uint32_t rank) { result.tracks[rank] = {track, VertexTrack::kNoise}; });
    team.forEach(size, [&](std::uint32_t i) { selected[i] = measure(result.tracks[i].track); });
    return size;
  }

  /// Puts a vertex at the most precise track of each bin, and returns their number.
  template <class Team>
  HS_DEVICE_INLINE std::uint32_t seed(Team team, std::uint32_t size) const {
    team.forEach(kBins, [&](std::uint32_t bin) { seeds[bin] = 0; });
    team.forEach(size, [&](std::uint32_t i) {
      const MixtureTrack track = selected[i];
      if (track.weight * (settings.maxSeedError * settings.maxSeedError) < 1) return;
      const int bin = math::min(int{kBins} - 1, math::max(0, math::truncate(track.z * kBinsPerCm + 0.5F * kBins)));
      atomic::max(seeds[bin], atomic::Key64{math::bitCast<std::uint32_t>(track.weight)} << 32 | i);
    });
    return team.select(
        kBins, [&](std::uint32_t bin) { return seeds[bin] != 0; },
        [&](std::uint32_t bin, std::uint32_t rank) {
          const MixtureTrack track = selected[static_cast<std::uint32_t>(seeds[bin])];
          even[rank] = {track.z, 1, track.weight};
        });
  }

  template <class Team>
  HS_DEVICE_INLINE void assign(Team team, const Mixture& mixture, std::uint32_t size) const {
    // No pixel track measures a higher pT, in GeV. The limit keeps the sum in its range.
    constexpr float kHighestPt = 1000;
    team.forEach(mixture.components.size(), [&](std::uint32_t v) { tallies[v] = {}; });
    team.forEach(size, [&](std::uint32_t i) {
      const std::uint32_t v = mixture.origin(selected[i]);
      if (v == Mixture::kStray) return;
      const float pt = math::min(kHighestPt, tracks.fit(result.tracks[i].track).pt());
      result.tracks[i].vertex = static_cast<std::int32_t>(v);
      tallies[v].chi2.add(selected[i].chi2(mixture.components[v].z));
      tallies[v].pt2.add(pt * pt);
      atomic::add(tallies[v].tracks, 1U);
    });
  }

  /// Numbers the vertices that have enough tracks, and ranks them.
  template <class Team>
  HS_DEVICE_INLINE void publish(Team team, const Mixture& mixture, std::uint32_t size) const {
    const std::uint32_t vertices = team.select(
        mixture.components.size(), [&](std::uint32_t v) { return tallies[v].tracks >= settings.minTracks; },
        [&](std::uint32_t v, std::uint32_t rank) {
          Tally& tally = tallies[v];
          tally.number = static_cast<std::int32_t>(rank);
          result.vertices[rank] = {mixture.components[v].z, mixture.components[v].weight, tally.chi2.value(),
                                   static_cast<std::int32_t>(tally.tracks) - 1, tally.pt2.value()};
        });
    team.forEach(size, [&](std::uint32_t i) {
      std::int32_t& vertex = result.tracks[i].vertex;
      if (vertex >= 0) vertex = tallies[static_cast<std::uint32_t>(vertex)].number;
    });
    team.forEach(vertices, [&](std::uint32_t v) { result.rank(v, vertices); });
    if (team.leads()) {
      result.vertices.resize(vertices);
      result.tracks.resize(size);
    }
  }
};

}  // namespace hitstream::pixel
