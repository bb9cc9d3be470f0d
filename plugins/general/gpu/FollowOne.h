#pragma once

#include "FollowSeeds.h"

namespace hitstream::pixel::general {

/// What a search leaves out: a track's own hit, and those on the sensors of `levels` hits.
struct Besides {
  std::uint32_t place = ~0U;
  std::uint32_t levels = 0;

  /// Whether the window has been searched before.
  HS_INLINE bool again() const { return levels > 1; }
};

struct Searched {
  Sighting best;
  /// Whether more hits than that one match.
  bool more;
};

/// Follows one seed, as a lane of a warp does. Every loop runs until no lane has work in it, by the vote of
/// Warp::any(): lanes that left by themselves would not meet again. The whole warp makes every call.
/// Warp::search(filter, area, gate, besides, levelAt) gives the best hit in the gate; levelAt(i) is the level of the
/// i-th hit of `besides`.
template <class Warp>
class FollowOne {
 public:
  HS_INLINE FollowOne(const FollowSeeds& kernel, Warp warp) : k_(kernel), grid_(kernel.grid), warp_(warp) {}

  /// A lane that has no seed is not `alive`.
  HS_INLINE void follow(bool alive, std::uint32_t seed, const KernelContext& context) const {
    Candidate track;
    track.size = 0;
    Trail trail{};
    if (alive) trail = k_.open(seed, track);
    Filter filter{};
    Leg leg = trail.outwards;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int way = 0; way < 2; ++way) {
      if (way == 1 && alive) {
        trail.outwards = leg;
        alive = k_.turnBack(track, trail);
        leg = trail.inwards;
      }
      const bool goes = alive && (way == 1 || FollowSeeds::goesOn(leg, track));
      if (!Warp::any(goes)) continue;
      filter = fit(goes, track, trail.misses);
      extend(goes, track, filter, leg);
    }
    if (alive) {
      const Arrival arrival = arrivalOf(filter, grid_.plan.beam);
      alive = k_.arrives(track, leg, arrival, oddsAtBeam(filter, grid_.plan.beam, k_.densityAt(arrival)));
    }
    addOverlaps(alive ? track.size : 0, track, filter);
    if (alive) k_.nominate(track, context);
  }

 private:
  /// Over the hits that the track has, which also give its score.
  HS_INLINE Filter fit(bool goes, Candidate& track, float misses) const {
    Filter filter{};
    if (goes) {
      const Begun begun =
          beginWith(grid_.pointAt(track.places[0]), grid_.pointAt(track.places[1]), grid_.pointAt(track.places[2]));
      filter = begun.filter;
      track.score = roughLog(begun.odds * misses);
    }
    const std::uint32_t size = goes ? track.size : 0;
    for (std::uint32_t i = 3; Warp::any(i < size); ++i) {
      if (i >= size) continue;
      const Point hit = grid_.pointAt(track.places[i]);
      track.score += roughLog(matchOf(filter, hit).odds);
      filter = afterHit(filter, hit);
    }
    return filter;
  }

  HS_INLINE void extend(bool goes, Candidate& track, Filter& filter, Leg& leg) const {
    for (;;) {
      goes = goes && FollowSeeds::goesOn(leg, track);
      Crossing at{};
      std::uint32_t layer = 0;
      for (bool seeks = goes; Warp::any(seeks);) {
        if (!seeks) continue;
        layer = grid_.plan.roads[leg.next];
        leg.next += leg.step;
        at = crossingOf(filter, grid_.plan.surfaces[layer]);
        goes = touches(at);
        seeks = !goes && leg.next != leg.end;
      }
      if (!Warp::any(goes)) return;
      const Surface& surface = grid_.plan.surfaces[layer];
      Aim aim{};
      Area area{};
      if (goes) {
        aim = aimAt(filter, surface, at);
        area = grid_.areaOf(layer, aim.window);
      }
      const Sighting best = warp_.search(filter, area, aim.gate, {}, [](std::uint32_t) { return 0.F; }).best;
      const bool taken = goes && k_.takes(track, leg, surface, at, best);
      if (Warp::any(taken) && taken) filter = afterHit(filter, grid_.pointAt(best.place));
      if (goes && !taken && at.inside >= 0) filter = afterHole(filter, surface, at, filter.softness());
    }
  }

  HS_INLINE void addOverlaps(std::uint32_t layers, Candidate& track, const Filter& fitted) const {
    for (std::uint32_t i = 0; Warp::any(i < layers); ++i) {
      Overlook look{};
      Area area{};
      Besides besides;
      bool disc = false;
      if (i < layers) {
        besides = {track.places[i], 1};
        const std::uint32_t layer = grid_.traits[besides.place].layer();
        const Surface& surface = grid_.plan.surfaces[layer];
        disc = surface.disc != 0;
        look = overlookOf(grid_.pointAt(besides.place), k_.stretchAt(track, i, layers, fitted), surface);
        area = grid_.areaOf(layer, look.aim.window);
      }
      const auto levelAt = [&](std::uint32_t j) {
        return k_.levelOf(j == 0 ? besides.place : track.places[track.size - j], disc);
      };
      while (Warp::any(area.patch.rows > 0)) {
        const Searched found = warp_.search(look.filter, area, look.aim.gate, besides, levelAt);
        const bool goes = FollowSeeds::takesOverlap(track, found.best) && found.more;
        besides.levels = goes ? besides.levels + 1 : 0;
        if (!goes) area.patch.rows = 0;
      }
    }
  }

  const FollowSeeds& k_;
  const Grid& grid_;
  Warp warp_;
};

}  // namespace hitstream::pixel::general
