#pragma once

// A track comes straight from its collision, or from a decay near it, or is a stray: a fake, or a particle from far
// away. Its hits, its fit and its distance from the beam say how likely each is.

#include "Mixture.h"
#include "hitstream/tracker/Tracks.h"

namespace hitstream::pixel {

/// The odds of a track being from a decay. At high pT, in jets, they are higher by this many times as much.
inline constexpr float kDecays = 0.04F;
inline constexpr float kStiffDecays = 6.F;
inline constexpr float kDecayPt = 3.F;  ///< GeV, where half of that is reached
/// The odds of one that is real but tells nothing of its collision. They are doubled at this low pT, in GeV.
inline constexpr float kAdrift = 0.02F;
inline constexpr float kAdriftPt = 0.4F;
/// The share of the prompt tracks that miss in z as widely as decay products.
inline constexpr float kTails = 0.02F;
/// The odds of a fake, for three hits, four and more. They grow with chi2, and likewise at high pT.
inline constexpr float kFakeTriplets = 0.7F;
inline constexpr float kFakeQuadruplets = 0.015F;
inline constexpr float kFakeLongTracks = 0.005F;
inline constexpr float kFakeChi2 = 0.5F;
inline constexpr float kFakeStiffness = 3.F;
inline constexpr float kFakePt = 5.F;
/// In cm: the typical tip of a decay product and of a fake, and by how much a decay product with none misses in z.
inline constexpr float kDecayTip = 0.03F;
inline constexpr float kFakeTip = 0.1F;
inline constexpr float kDecayMiss = 0.02F;
/// In cm, added in quadrature. That of tip stands for the width of the beam.
inline constexpr float kZipFloor = 0.0015F;
inline constexpr float kTipFloor = 0.002F;
/// Likewise in z, for a stiff track at eta = 0. The tracks of a jet share their decay and their merged clusters.
inline constexpr float kJetFloor = 0.002F;
/// The growth of the variance of z with the chi2 of the fit beyond 1.
inline constexpr float kKinked = 0.1F;

HS_INLINE float squared(float x) { return x * x; }

/// Where the tracks of an event meet the beam.
struct Spread {
  float centre;  ///< cm
  float width;   ///< cm

  /// In 1/cm, with long tails.
  HS_INLINE float densityAt(float z) const {
    const float core = 1 / (1 + squared((z - centre) / width));
    return (0.51F * core + 0.064F) * core / width;
  }
};

/// What counts of a fit. Its numbers are bounded, whatever the fit's are.
struct Clues {
  /// In cm.
  static constexpr float kFarthest = 1000;

  float z;
  float tip;
  float tipVariance;
  float zVariance;
  /// The square of by how much it would miss in z as a decay product, beyond its errors.
  float miss2;
  /// Odds against a prompt track, before the tip is known.
  float decays;
  float adrift;
  float fakes;

  static HS_INLINE float zOf(const TrackFit& fit) { return math::min(kFarthest, math::max(-kFarthest, fit.zip)); }

  static HS_INLINE Clues of(const TrackFit& fit, unsigned hits) {
    const auto bounded = [](float x) { return math::min(100.F, math::max(0.F, x)); };
    const float tip = bounded(math::abs(fit.tip));
    const float chi2 = bounded(fit.chi2);
    const float pt2 = squared(bounded(fit.pt()));
    const float stiffness = pt2 / (pt2 + squared(kDecayPt));
    const float secant2 = 1 + squared(bounded(math::abs(fit.cotTheta)));
    const float longer = math::choose(hits == 4, kFakeQuadruplets, kFakeLongTracks);
    return {
        zOf(fit),
        tip,
        bounded(fit.tipVariance),
        bounded(fit.zipVariance * (1 + kKinked * math::max(0.F, chi2 - 1))) + squared(kJetFloor * stiffness) * secant2,
        (squared(kDecayMiss) + squared(tip)) * secant2,
        kDecays * (1 + kStiffDecays * stiffness),
        kAdrift * (1 + squared(squared(kAdriftPt) / (pt2 + 0.01F))),
        math::choose(hits == 3, kFakeTriplets, longer) * (1 + kFakeChi2 * squared(chi2)) *
            (1 + kFakeStiffness * pt2 / (pt2 + squared(kFakePt)))};
  }
};

/// What a track makes of a vertex at some z.
struct Affinity {
  /// The densities of its z as a prompt track and as a decay product, in 1/cm.
  float core;
  float halo;
  /// The share of its weight with which it pulls the vertex, as either.
  float coreGrip;
  float haloGrip;

  HS_INLINE float density() const { return core + halo; }
};

/// Its z follows Student's distribution: as in MixtureTrack if it is prompt, and else with three degrees of freedom.
struct WeighedTrack {
  /// Of the latter, at its centre.
  static constexpr float kHaloDensity = 0.3676F;

  float z;
  /// As in MixtureTrack. Peaks and strays are times their probabilities.
  float weight;
  float peak;
  float strays;
  float haloWeight;
  float haloPeak;

  /// `scale2` is the factor on the variances of the fit, and `density` that of all tracks at this z, in 1/cm.
  static HS_INLINE WeighedTrack of(const Clues& clues, float scale2, float density) {
    const float tipVariance = scale2 * clues.tipVariance + squared(kTipFloor);
    const float tipError = math::sqrt(tipVariance);
    const float decayTail = tail(clues.tip, kDecayTip + tipError);
    // Student's distribution with five degrees of freedom.
    const float close = 5 * tipVariance / (5 * tipVariance + squared(clues.tip));
    const float prompt = 0.38F / tipError * close * close * close;
    const float decayed = clues.decays * decayTail;
    const float stray = clues.fakes * tail(clues.tip, kFakeTip + tipError) + clues.adrift * decayTail;
    const float perSum = 1 / (prompt + decayed + stray);

    const float variance = scale2 * clues.zVariance + squared(kZipFloor);
    const float weight = 1 / variance;
    const float haloWeight = 1 / (2 * variance + clues.miss2);
    return {clues.z,
            weight,
            (1 - kTails) * prompt * perSum * MixtureTrack::kDensity * math::sqrt(weight),
            math::max(1e-9F, stray * perSum * density),
            haloWeight,
            (decayed + kTails * prompt) * perSum * kHaloDensity * math::sqrt(haloWeight)};
  }

  /// Like a weight, for the choice of seeds.
  HS_INLINE float sharpness() const { return squared((peak + haloPeak) * (1 / MixtureTrack::kDensity)); }

  HS_INLINE Affinity affinity(float vertexZ) const {
    // Keeps the powers of the grip normal numbers.
    constexpr float kMostChi2 = 1e5F;
    const float miss2 = squared(z - vertexZ);
    const float narrow = 1 + math::min(kMostChi2, miss2 * weight) * (1 / MixtureTrack::kDegrees);
    const float wide = 1 + miss2 * haloWeight * (1.F / 3);
    const float both = 1 / (narrow * wide);
    const float coreGrip = both * wide;
    const float haloGrip = both * narrow;
    return {peak * squared(squared(coreGrip)), haloPeak * squared(haloGrip), coreGrip, haloGrip};
  }

  /// The weight with which it pulls a vertex, times the density.
  HS_INLINE float pull(const Affinity& to) const {
    return to.core * to.coreGrip * weight + to.halo * to.haloGrip * haloWeight;
  }

 private:
  static HS_INLINE float tail(float tip, float typical) { return 0.5F * typical / squared(typical + tip); }
};

/// The square of a pT that a track surely has, in GeV^2: its curvature is the larger of those with and without the beam
/// as a point, and gains two errors in quadrature. Among many `tracks`, chance makes stiff ones of few hits.
HS_INLINE float surePt2(const TrackFit& fit, unsigned hits, std::uint32_t tracks) {
  // Tracks times GeV: the highest pT of a triplet that is believed. Among 1000 tracks it is 40 GeV.
  constexpr float kBelieved = 40'000;
  constexpr float kPerFourthHit = 5;
  // In GeV. Pixels cannot tell higher ones apart.
  constexpr float kHighestPt = 150;
  const float free = 1 / fit.signedPt;
  const float bound = free - fit.tipInvPt * fit.tip / (math::max(0.F, fit.tipVariance) + squared(kTipFloor));
  const float perTrack =
      math::choose(hits == 3, 1 / kBelieved, math::choose(hits == 4, 1 / (kPerFourthHit * kBelieved), 0));
  const float doubt = 4 * math::max(0.F, fit.invPtVariance) * math::max(1.F, fit.chi2) + 1 / squared(kHighestPt) +
                      squared(perTrack * static_cast<float>(tracks));
  // Without a field every track has 1 GeV, and counts as that.
  return math::max(math::min(1.F, squared(fit.signedPt)), 1 / (math::max(squared(free), squared(bound)) + doubt));
}

/// Whether two tracks are the halves of one soft particle, which has curled back through the beam line.
HS_INLINE bool areOneLooper(const TrackFit& a, const TrackFit& b) {
  constexpr float kLooperPt = 2;  // GeV
  constexpr float kKink = 0.05F;
  return a.charge() != b.charge() && math::max(a.pt(), b.pt()) < kLooperPt && math::abs(a.eta + b.eta) < kKink &&
         math::abs(math::abs(a.phi - b.phi) - static_cast<float>(math::kPi)) < kKink;
}

}  // namespace hitstream::pixel
