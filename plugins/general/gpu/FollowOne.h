#pragma once

#include "FollowSeeds.h"

namespace hitstream::pixel::general {

/// Follows one seed, as a thread of a GPU does. The loops that skip something stand alone, so that the lanes of a warp
/// do the rest together.
class FollowOne {
 public:
  HS_INLINE explicit FollowOne(const FollowSeeds& kernel) : k_(kernel), grid_(kernel.grid) {}

  HS_INLINE void follow(std::uint32_t seed, const KernelContext& context) const {
    Candidate track;
    Trail trail = k_.open(seed, track);
    if (FollowSeeds::goesOn(trail.outwards, track)) extend(track, begin(track).filter, trail.outwards);
    if (!k_.turnBack(track, trail)) return;

    const Begun begun = begin(track);
    Filter filter = begun.filter;
    track.score = roughLog(begun.odds * trail.misses);
    for (std::uint32_t i = 3; i < track.size; ++i) {
      const Point hit = grid_.pointAt(track.places[i]);
      track.score += roughLog(matchOf(filter, hit).odds);
      filter = afterHit(filter, hit);
    }
    filter = extend(track, filter, trail.inwards);
    const Arrival arrival = arrivalOf(filter, grid_.plan.beam);
    if (!k_.arrives(track, trail.inwards, arrival, oddsAtBeam(filter, grid_.plan.beam, k_.densityAt(arrival)))) return;
    addOverlaps(track, filter);
    k_.nominate(track, context);
  }

 private:
  HS_INLINE Begun begin(const Candidate& track) const {
    return beginWith(grid_.pointAt(track.places[0]), grid_.pointAt(track.places[1]), grid_.pointAt(track.places[2]));
  }

  template <class Allowed>
  HS_INLINE Sighting search(const Filter& filter, Cursor cursor, const Gate& gate, Allowed allowed) const {
    Sighting best;
    for (;;) {
      bool more = grid_.advance(cursor);
      while (more && !(gate.holds(grid_.spots[cursor.place]) && allowed(cursor.place))) more = grid_.advance(cursor);
      if (!more) return best;
      k_.consider(best, matchOf(filter, grid_.pointAt(cursor.place)), cursor.place);
    }
  }

  HS_INLINE Filter extend(Candidate& track, Filter filter, Leg& leg) const {
    for (; FollowSeeds::goesOn(leg, track); leg.next += leg.step) {
      Crossing at{};
      for (; leg.next != leg.end; leg.next += leg.step) {
        at = crossingOf(filter, grid_.plan.surfaces[grid_.plan.roads[leg.next]]);
        if (touches(at)) break;
      }
      if (leg.next == leg.end) break;
      const std::uint32_t layer = grid_.plan.roads[leg.next];
      const Surface& surface = grid_.plan.surfaces[layer];
      const Aim aim = aimAt(filter, surface, at);
      const Sighting best = search(filter, grid_.open(layer, aim.window), aim.gate, [](std::uint32_t) { return true; });
      if (k_.takes(track, leg, surface, at, best)) {
        filter = afterHit(filter, grid_.pointAt(best.place));
      } else if (at.inside >= 0) {
        filter = afterHole(filter, surface, at, filter.softness());
      }
    }
    return filter;
  }

  HS_INLINE void addOverlaps(Candidate& track, const Filter& fitted) const {
    const std::uint32_t layers = track.size;
    for (std::uint32_t i = 0; i < layers; ++i) {
      const std::uint32_t layer = grid_.traits[track.places[i]].layer();
      const Overlook look = overlookOf(grid_.pointAt(track.places[i]), k_.stretchAt(track, i, layers, fitted),
                                       grid_.plan.surfaces[layer]);
      const std::uint32_t firstAdded = track.size;
      const auto allowed = [&](std::uint32_t place) { return k_.overlaps(place, track, i, firstAdded); };
      Cursor cursor = grid_.open(layer, look.aim.window);
      while (FollowSeeds::takesOverlap(track, search(look.filter, cursor, look.aim.gate, allowed))) cursor.again = true;
    }
  }

  const FollowSeeds& k_;
  const Grid& grid_;
};

}  // namespace hitstream::pixel::general
