#pragma once

// The passes of the search, from the easy tracks to the hard ones. They hold for any detector.

#include <array>

#include "model/ClusterSize.h"

namespace hitstream::pixel::general {

struct Recipe {
  /// It looks for tracks above this pT in GeV, and within this distance of the beam in cm, as far as they are wanted.
  float minPt;
  float maxTip;
  /// How far along the beam, in its standard deviations.
  float beamLengths;
  /// How many layers a track has crossed before the middle hit of its seed.
  float firstRank;
  float lastRank;
  /// How many layers a seed may skip.
  float skips;
  float seeds;
  float seedOdds;
  float trackScore;
  float minLayers;
  float mostOuterHits;
  float cutsClusters;
  Width widest;
};

inline constexpr float kAny = 1e6F;
/// Few tracks miss a layer, so a seed that skips one may cost only this share of the outer hits.
inline constexpr float kSkipWorth = 0.3F;
/// No crowd of hits keeps a pass from looking for tracks up to this curvature, in 1/cm.
inline constexpr float kStiffCurvature = 0.015F;

inline constexpr std::array kRecipes{
    Recipe{0.8F, kAny, 3.5F, 2, 2, 0, 1, 1, 6, 4, kAny, 0, Width::Usual},
    Recipe{0, kAny, 3.5F, 2, 2, 0, 2, 0.1F, 3, 4, kAny, 1, Width::Broad},
    Recipe{0, kAny, 4, 1, kAny, 1, 2, 0.01F, -1, 3, 22, 1, Width::Wide},
};

}  // namespace hitstream::pixel::general
