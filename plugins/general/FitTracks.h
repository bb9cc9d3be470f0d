#pragma once

#include "SettleClaims.h"
#include "hitstream/tracker/Tracks.h"
#include "model/Follow.h"

namespace hitstream::pixel::general {

/// The share of a layer's material that lies between two of its sensors.
inline constexpr float kWithinLayer = 0.3F;

/// Puts each track's hits in order, and fits it over all of them, from the outside to the beam.
struct FitTracks {
  static constexpr const char* kName = "FitTracks";
  static constexpr unsigned kThreads = 64;

  Grid grid;
  Wanted wanted;
  Accepted accepted;
  /// Of the accepted tracks, whose counter it shares.
  List<TrackFit> fits;
  /// At the number of its first hit, each track that is wanted enters its index plus one.
  Span<std::uint32_t> trackOfNumber;

  HS_INLINE void fit(std::uint32_t track) const {
    const Range range = accepted.tracks[track];
    std::uint32_t* const places = &accepted.places[range.begin];
    const std::uint32_t size = range.end - range.begin;
    putInOrder(places, size);
    TrackFit result = fitOf(places, size);
    if (isWanted(result)) {
      trackOfNumber[grid.traits[places[0]].number()] = track + 1;
    } else {
      result = {};
    }
    fits[track] = result;
  }

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

 private:
  HS_INLINE std::uint32_t layerOf(std::uint32_t place) const { return grid.traits[place].layer(); }

  HS_INLINE bool comesBefore(std::uint32_t a, std::uint32_t b) const {
    if (layerOf(a) != layerOf(b)) return layerOf(a) < layerOf(b);
    // No two hits of a track are on one level.
    if (grid.plan.surfaces[layerOf(a)].disc != 0) return math::abs(grid.spots[a].z) < math::abs(grid.spots[b].z);
    return grid.traits[a].r < grid.traits[b].r;
  }

  HS_INLINE void putInOrder(std::uint32_t* places, std::uint32_t size) const {
    for (std::uint32_t i = 1; i < size; ++i) {
      const std::uint32_t place = places[i];
      std::uint32_t j = i;
      for (; j > 0 && comesBefore(place, places[j - 1]); --j) places[j] = places[j - 1];
      places[j] = place;
    }
  }

  /// At the outermost hit and facing inwards. It is close enough to the track to be linear, and knows next to nothing.
  HS_INLINE Filter firstGuess(const std::uint32_t* places, std::uint32_t size, float& softness) const {
    constexpr float kIgnorance = 1000;
    std::uint32_t middle = size / 2;
    while (layerOf(places[middle]) == layerOf(places[0])) ++middle;
    while (layerOf(places[middle]) == layerOf(places[size - 1])) --middle;
    const Point last = grid.pointAt(places[size - 1]);
    const Filter rough = startFrom(grid.pointAt(places[0]), grid.pointAt(places[middle]), last).filter;
    softness = rough.softness();
    const Blur blur =
        blurOf(last, math::min(1.F, square((last.x * rough.cy - last.y * rough.cx) / last.r)), rough.slope);
    const float kk = math::min(kUnknownCurvature, kIgnorance * rough.kk);
    return {last.x,
            last.y,
            last.z,
            -rough.cx,
            -rough.cy,
            -rough.k,
            -rough.slope,
            last.bend,
            blur.across,
            0,
            0,
            kIgnorance * rough.aa,
            0,
            kk,
            blur.z,
            0,
            kIgnorance * (rough.tt + rough.aa * (1 + square(rough.slope)))};
  }

  HS_INLINE TrackFit fitOf(const std::uint32_t* places, std::uint32_t size) const {
    float softness = 0;
    Filter filter = firstGuess(places, size, softness);
    const std::uint32_t road = roadOf(-filter.slope);
    const std::uint32_t first = grid.plan.roadStart[road];
    std::uint32_t next = grid.plan.roadStart[road + 1];
    float chi2 = 0;
    Point hit = grid.pointAt(places[size - 1]);
    for (std::uint32_t i = size; i-- > 0;) {
      const std::uint32_t layer = layerOf(places[i]);
      const std::uint32_t inner = i == 0 ? 0 : layerOf(places[i - 1]) + 1;
      // The material of a layer is in the middle of its hits.
      const bool continues = inner == layer + 1;
      const bool continued = i + 1 < size && layerOf(places[i + 1]) == layer;
      const float rest = continued ? 1 - kWithinLayer : 1.F;
      filter.scatter(hit.scattering * (continues ? kWithinLayer : rest), hit.disc, hit.r, softness);
      for (; next != first && grid.plan.roads[next - 1] >= inner; --next) {
        if (grid.plan.roads[next - 1] < layer) cross(filter, grid.plan.surfaces[grid.plan.roads[next - 1]], softness);
      }
      if (i == 0) break;
      hit = grid.pointAt(places[i - 1]);
      const Approach to = filter.approach(hit);
      const Blur blur = filter.blurAt(hit, to);
      chi2 += square(to.across) / (to.acrossVariance + blur.across) + square(to.z) / (to.zVariance + blur.z);
      filter.update(hit, to, blur);
    }
    const Approach beam = filter.approach(0, 0, 0, grid.plan.beam.bend);
    filter.move(beam, 0, 0, 0, grid.plan.beam.bend);

    constexpr float kHighestPt = 1e4F;
    const bool measured = filter.kk < 0.5F * kUnknownCurvature;
    const float pt = measured ? 1 / math::max(1 / kHighestPt, math::abs(filter.k)) : 1.F;
    return {.phi = static_cast<float>(math::atan2(double{-filter.cy}, double{-filter.cx})),
            .tip = -beam.across,
            .signedPt = measured && filter.k > 0 ? -pt : pt,
            .cotTheta = -filter.slope,
            .zip = filter.z,
            .eta = static_cast<float>(math::asinh(double{-filter.slope})),
            .chi2 = chi2 / static_cast<float>(2 * size - (measured ? 5 : 4)),
            .phiVariance = filter.aa,
            .phiTip = filter.ua,
            .phiInvPt = -filter.ak,
            .tipVariance = filter.uu,
            .tipInvPt = -filter.uk,
            .invPtVariance = filter.kk,
            .cotThetaVariance = filter.tt,
            .cotThetaZip = -filter.zt,
            .zipVariance = filter.zz};
  }

  /// A layer scatters a track also where it gives no hit.
  static HS_INLINE void cross(Filter& filter, const Surface& surface, float softness) {
    const Crossing at = crossingOf(filter, surface);
    if (at.inside > 0) filter = afterHole(filter, surface, at, softness);
  }

  /// A track that may be within the limits on pT and tip is kept. One with a failed fit is not.
  HS_INLINE bool isWanted(const TrackFit& fit) const {
    constexpr float kErrors = 2;
    const bool inPhi = wanted.minPhi <= wanted.maxPhi ? fit.phi >= wanted.minPhi && fit.phi <= wanted.maxPhi
                                                      : fit.phi >= wanted.minPhi || fit.phi <= wanted.maxPhi;
    return math::isFinite(fit.chi2 + fit.phiVariance + fit.tipVariance + fit.cotThetaVariance + fit.zipVariance) &&
           fit.phiVariance > 0 && fit.cotThetaVariance > 0 && fit.zipVariance > 0 &&
           1 / fit.pt() - kErrors * math::sqrt(fit.invPtVariance) <= 1 / wanted.minPt &&
           math::abs(fit.tip) - kErrors * math::sqrt(fit.tipVariance) <= wanted.maxTip && inPhi &&
           fit.eta >= wanted.minEta && fit.eta <= wanted.maxEta && fit.zip >= wanted.minZ && fit.zip <= wanted.maxZ;
  }
};

/// Numbers the wanted tracks by their first hits, and lists the hits of each. It is one block.
struct ListTracks {
  static constexpr const char* kName = "ListTracks";
  static constexpr unsigned kThreads = 512;

  Grid grid;
  Accepted accepted;
  Span<std::uint32_t> trackOfNumber;
  Tracks tracks;
  TrackHits trackHits;

  /// See SortIntoGrid for the team.
  template <class Team>
  HS_INLINE void list(const Team& team) const {
    const std::uint32_t count = team.template select<4>(
        grid.size(), [&](std::uint32_t number) { return trackOfNumber[number] != 0; },
        [&](std::uint32_t number, std::uint32_t track) {
          const Range range = accepted.tracks[trackOfNumber[number] - 1];
          tracks.statuses[track] = {Quality::Loose, trackOfNumber[number] - 1};
          trackHits.ends[track] = range.end - range.begin;
        });
    const std::uint32_t hits = team.startsInPlace(trackHits.ends.data(), count, 0);
    team.forEach(count, [&](std::uint32_t track) {
      const Range range = accepted.tracks[tracks.statuses[track].fit()];
      std::uint32_t end = trackHits.ends[track];
      Ntuplet ntuplet;
      for (std::uint32_t i = range.begin; i < range.end; ++i) {
        const std::uint32_t number = grid.traits[accepted.places[i]].number();
        trackHits.hits[end++] = number;
        if (ntuplet.size() < kMaxHitsPerTrack) ntuplet.append(number);
      }
      tracks.ntuplets[track] = ntuplet;
      trackHits.ends[track] = end;
    });
    if (!team.leads()) return;
    tracks.ntuplets.resize(count);
    trackHits.hits.resize(hits);
  }

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel::general
