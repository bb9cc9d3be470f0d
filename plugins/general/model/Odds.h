#pragma once

// How much likelier some hits are as a track than as a chance combination, at the local density of unused hits. A score
// is the logarithm of such odds. Every distribution has long tails, since true tracks have them: hard scatters, decays,
// and broken or merged clusters.

#include "model/Filter.h"
#include "model/Origins.h"

namespace hitstream::pixel::general {

/// Where the spectrum of 1 / pT turns from rising to flat, in 1/GeV, and how much of that is left at 0.
inline constexpr float kSpectrumKnee = 2.F;
inline constexpr float kSpectrumFloor = 0.001F;
/// Stiff tracks are rare, but worth this many more than others. The knee is in 1/GeV^2.
inline constexpr float kStiffWorth = 4.F;
inline constexpr float kStiffKnee = 1.5F;
/// The chance that a track leaves a further hit in a layer, where sensors overlap.
inline constexpr float kOverlap = 0.15F;
/// The chance that a track ends in a layer, and that one begins beyond the first.
inline constexpr float kEnds = 0.03F;
inline constexpr float kBegins = 0.01F;
/// The odds of a cluster's length if it is as expected. Most clusters are short, so they grow with each pixel of it, up
/// to a limit, and on a disc they say little.
inline constexpr float kShortFits = 1.2F;
inline constexpr float kFitsPerPixel = 0.6F;
inline constexpr float kLongFits = 2.8F;
inline constexpr float kDiscFits = 0.7F;
/// The same if it is far too short or too long. Within the tolerance, in pixels, it is nearly as expected.
inline constexpr float kClusterShort = 0.03F;
inline constexpr float kClusterLong = 0.12F;
inline constexpr float kClusterTolerance = 1.F;
/// By how many pixels a cluster is longer than the path in its sensor, and by how many more on a tilted disc.
inline constexpr float kClusterExcess = 0.6F;
inline constexpr float kDiscExcess = 0.4F;
/// The odds of a cluster's width. Wide ones are mostly those of loopers and electrons, which graze the sensors. A broad
/// one grows likelier with the sine of the track's angle to the radius.
inline constexpr float kUsualOdds = 1.5F;
inline constexpr float kBroadOdds = 0.5F;
inline constexpr float kBroadPerSine = 1.5F;
inline constexpr float kWideOdds = 0.25F;

/// Student's distribution in two dimensions, with 6 degrees of freedom, as a share of its peak.
HS_INLINE float tailOf(float chi2) { return square(square(6 * roughPer(6 + math::min(1e9F, chi2)))); }

/// The length of a cluster less that of a track's path in the sensor, in pixels.
HS_INLINE float excessOf(float size, float expected) { return size - expected - kClusterExcess; }

HS_INLINE float expectedSize(float depthInPixels, float disc, float slope) {
  return depthInPixels * (disc != 0 ? roughPer(math::max(1.F, math::abs(slope))) : math::abs(slope));
}

HS_INLINE float oddsOfLength(float size, float depthInPixels, float disc, float slope) {
  const float expected = expectedSize(depthInPixels, disc, slope);
  const float excess = excessOf(size, expected) - disc * kDiscExcess;
  const float core = square(square(excess * (1 / kClusterTolerance)));
  const float fits = disc != 0 ? kDiscFits : math::min(kLongFits, kShortFits + kFitsPerPixel * expected);
  const float odds = fits * square(roughPer(1 + math::min(1e9F, core))) + (excess < 0 ? kClusterShort : kClusterLong);
  return hasLength(size) ? odds : 1.F;
}

HS_INLINE float oddsOfWidth(float size, float sine) {
  const Width width = widthOf(size);
  const float ifUsual = width == Width::Usual ? kUsualOdds : 1.F;
  const float ifBroad = width == Width::Wide ? kWideOdds : math::min(kUsualOdds, kBroadOdds + kBroadPerSine * sine);
  return width > Width::Usual ? ifBroad : ifUsual;
}

HS_INLINE float oddsOfCluster(const Point& hit, const Filter& track) {
  return oddsOfLength(hit.size, hit.depthInPixels, hit.disc, track.slope) *
         oddsOfWidth(hit.size, 0.5F * math::abs(hit.bend * track.k) * hit.r);
}

struct Match {
  float chi2;
  float odds;
};

HS_INLINE Match matchOf(const Point& hit, const Approach& there, Blur blur, const Filter& track) {
  const float acrossVariance = there.acrossVariance + blur.across;
  const float zVariance = there.zVariance + blur.z;
  const float perArea = roughPerRoot(acrossVariance * zVariance);
  const float chi2 = (square(there.across) * zVariance + square(there.z) * acrossVariance) * square(perArea);
  return {chi2, hit.room * (1 / kTurn) * perArea * tailOf(chi2) * oddsOfCluster(hit, track)};
}

/// Without the place and momentum of the track; see oddsAtBeam(). Tracks are taken to be as dense as the second hits.
HS_INLINE float oddsOfStart(const Start& start, const Point& first, const Point& second, const Point& third) {
  return start.density * tailOf(start.chi2) * first.room * third.room * square(second.r) *
         oddsOfCluster(first, start.filter) * oddsOfCluster(second, start.filter) * oddsOfCluster(third, start.filter);
}

/// The density of tracks in k, in GeV, given its square.
HS_INLINE float spectrumAt(float softness) {
  const float k2 = math::min(1e6F, softness) * (1 / square(kSpectrumKnee));
  const float stiff = 1 + square(k2 * (square(kSpectrumKnee) / kStiffKnee));
  return 0.3F * (kSpectrumFloor + k2) * (stiff + kStiffWorth) * roughPer((1 + k2 * (1 + 0.25F * k2)) * stiff);
}

/// The density of tracks in tip and zip, times that in k over the one that startFrom() assumes. The filter travels
/// inwards.
HS_INLINE float oddsAtBeam(const Filter& filter, const Beam& beam, ZipDensity zip) {
  const Approach there = filter.approach(0, 0, 0, beam.bend);
  const float variance = there.acrossVariance + beam.widthVariance;
  const float error = math::sqrt(variance);
  const float core = 5 * variance / (5 * variance + square(there.across));
  const float decayTip = beam.decayTip + error;
  const float prompt = (1 - beam.decayShare) * 0.38F / error * core * core * core;
  const float decayed = beam.decayShare * 0.5F * decayTip / square(decayTip + math::abs(there.across));
  const float unknown = filter.kk * (1 / kUnknownCurvature);
  // The square root of 2 pi kUnknownCurvature.
  constexpr float kAssumedWidth = 50.13F;
  return (prompt * zip.prompt + decayed * zip.decayed) *
         (unknown + (1 - unknown) * spectrumAt(filter.softness()) * kAssumedWidth);
}

}  // namespace hitstream::pixel::general
