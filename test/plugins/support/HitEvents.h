#pragma once

// Random events for the track finder, in the toy detector.

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "plugins/support/Toy.h"

namespace hitstream::test {

/// With the beam spot away from the origin.
const Detector& shiftedDetector();

/// Where particles go.
struct Cone {
  double phi;
  double phiSpread;
  double eta;
  double etaSpread;
  double zSpread;
  double minPt;
};

inline constexpr Cone kEverywhere{0, math::kPi, 0, 2.6, 10, 0.3};

/// A second hit a little further along the line from the beam, in a neighbouring module.
Hit overlapOf(const Hit& hit, double zip);

/// So many particles in each cone, with lost hits, overlaps, and cluster lengths on both sides of the cuts.
HitList eventOf(std::uint64_t seed, std::initializer_list<std::pair<unsigned, Cone>> groups);

/// Sparse and crowded events, with jets in the barrel, on both sides of it and across the seam of the azimuth.
std::vector<HitList> mixedEvents(std::uint64_t seed);

}  // namespace hitstream::test
