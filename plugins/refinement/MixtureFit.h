#pragma once

#include <cstdint>

#include "Mixture.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {

/// The sums over the tracks that a vertex ends with.
struct Tally {
  ExactSum chi2{};
  ExactSum pt2{};
  std::uint32_t tracks = 0;
  std::int32_t number = VertexTrack::kNoise;
};

/// The steps of a mixture's fit, for a team. Its few thousand tracks are work for one block.
struct MixtureFit {
  /// Each bin of z that holds a precise track starts with a vertex.
  static constexpr unsigned kBins = 4096;

  Tracks tracks;
  /// Has room for kBins vertices, and for all the tracks.
  Vertices result;
  // Work space of kBins each.
  Span<atomic::Key64> seeds;
  Span<Component> even;
  Span<Component> odd;
  Span<Tally> tallies;

  template <class Step>
  static MixtureFit of(Step& step, const Tracks& tracks) {
    const auto list = step.template list<Vertex>(kBins);
    return {tracks,
            {list, step.template column<std::uint32_t>(list), step.template list<VertexTrack>(tracks.capacity()),
             tracks.id},
            step.template allocate<atomic::Key64>(kBins),
            step.template allocate<Component>(kBins),
            step.template allocate<Component>(kBins),
            step.template allocate<Tally>(kBins)};
  }

  /// Lists the loose tracks that are used, and returns their number.
  template <class Team>
  HS_DEVICE_INLINE std::uint32_t select(Team team, std::uint32_t minHits, float minPt) const {
    return team.template select<4>(
        tracks.size(), [&](std::uint32_t track) { return tracks.passes(track, minHits, minPt); },
        [&](std::uint32_t track, std::uint32_t rank) { result.tracks[rank] = {track, VertexTrack::kNoise}; });
  }

  /// Of the i-th of those.
  HS_INLINE const TrackFit& fitOf(std::uint32_t i) const {
    return tracks.fits[tracks.statuses[result.tracks[i].track].fit()];
  }

  HS_INLINE unsigned hitsOf(std::uint32_t i) const { return tracks.ntuplets[result.tracks[i].track].size(); }

  /// Lets track i start the vertex of a bin, unless a sharper one does. `place` is in bins from the middle one; the
  /// outermost take all that lies beyond.
  HS_INLINE void offerSeed(std::uint32_t i, float place, float sharpness) const {
    const int bin = math::min(int{kBins} - 1, math::max(0, math::truncate(place + 0.5F * kBins)));
    atomic::max(seeds[bin], atomic::Key64{math::bitCast<std::uint32_t>(sharpness)} << 32 | i);
  }

  /// Calls offer(i) for each track, and makes a vertex start(i) of those that win a bin.
  template <class Team, class Offer, class Start>
  HS_DEVICE_INLINE Span<Component> seed(Team team, std::uint32_t size, Offer offer, Start start) const {
    team.forEach(kBins, [&](std::uint32_t bin) { seeds[bin] = 0; });
    team.forEach(size, offer);
    const std::uint32_t vertices = team.select(
        kBins, [&](std::uint32_t bin) { return seeds[bin] != 0; },
        [&](std::uint32_t bin, std::uint32_t rank) { even[rank] = start(static_cast<std::uint32_t>(seeds[bin])); });
    return {even.data(), vertices};
  }

  /// Replaces the vertices that stay by their successors, and drops the others.
  template <class Team, class Stays, class Successor>
  HS_DEVICE_INLINE void renew(Team team, Mixture& mixture, Stays stays, Successor successor) const {
    const Span<Component> next = mixture.components.data() == even.data() ? odd : even;
    mixture.components = {next.data(),
                          team.select(mixture.components.size(), stays,
                                      [&](std::uint32_t v, std::uint32_t rank) { next[rank] = successor(v); })};
  }

  /// Ends a round, once the tracks are shared. Rounds count from 0.
  template <class Team>
  HS_DEVICE_INLINE void prune(Team team, Mixture& mixture, std::uint32_t round, std::uint32_t rounds,
                              float lastWorth) const {
    // The demand rises over the first half of the rounds, so that close vertices can move apart before it bites.
    const float minWorth = lastWorth * math::min(1.F, static_cast<float>(2 * round) / static_cast<float>(rounds));
    team.forEach(mixture.components.size(), [&](std::uint32_t v) { mixture.appraise(v); });
    renew(
        team, mixture, [&](std::uint32_t v) { return !mixture.goes(v, minWorth); },
        [&](std::uint32_t v) { return mixture.successor(v, minWorth); });
  }

  /// Gives track i to vertex v.
  HS_INLINE void assign(std::uint32_t i, std::uint32_t v, float chi2, float pt2) const {
    result.tracks[i].vertex = static_cast<std::int32_t>(v);
    tallies[v].chi2.add(chi2);
    tallies[v].pt2.add(pt2);
    atomic::add(tallies[v].tracks, 1U);
  }

  /// Numbers the vertices that have enough tracks, and ranks them.
  template <class Team>
  HS_DEVICE_INLINE void publish(Team team, const Mixture& mixture, std::uint32_t size, std::uint32_t minTracks) const {
    const std::uint32_t vertices = team.select(
        mixture.components.size(), [&](std::uint32_t v) { return tallies[v].tracks >= minTracks; },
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
