#pragma once

// What speaks against a track being that of a particle. Each piece of evidence is about 0 for a true track, and adds a
// penalty that approximates the logarithm of the odds of a chance combination. No single piece can grow fast, since
// true tracks have tails in each: decays, hard scatters, broken or merged clusters, and dead modules.

#include <cstdint>

#include "hitstream/kernel/Math.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/Tracks.h"

namespace hitstream::pixel {

/// A barrel layer as a cylinder, or a disk as a ring, in cm. The edges, where a track may slip past, are left out.
struct LayerExtent {
  float position;  ///< the radius of a cylinder; the z of a ring
  float low;       ///< in the other of r and z
  float high;
  std::uint32_t firstModule;
};

/// The penalty for one unit of each piece of evidence.
struct EvidenceWeights {
  float tip;
  float chi2;
  float lowPt;
  float missedLayer;
  float shortCluster;
  float longCluster;
  float wideCluster;
};

struct Evidence {
  EvidenceWeights weights;
  float beamWidth;  ///< cm
  float beamZ;      ///< cm, in the frame of the detector
  LayerExtent layers[kLayers];
  Span<const ModuleGeometry> modules;
  Hits hits;

  HS_INLINE float ofFit(const TrackFit& fit, unsigned fittedHits) const {
    const float tipChi2 = fit.tip * fit.tip / (fit.tipVariance + beamWidth * beamWidth);
    const auto degreesOfFreedom = static_cast<float>(2 * fittedHits - 5);
    // Chance combinations are flat in curvature, and their number grows with the room that scattering gives them.
    const float pt = math::min(kHighestPt, math::max(kLowestPt, fit.pt()));
    return weights.tip * withTails(tipChi2) + weights.chi2 * withTails(fit.chi2 * degreesOfFreedom) -
           weights.lowPt * static_cast<float>(math::log(double{pt}));
  }

  HS_INLINE float ofMissedLayers(const TrackFit& fit, Ntuplet ntuplet) const {
    unsigned crossed = 0;
    const float z = fit.zip + beamZ;
    HS_UNROLL
    for (unsigned l = 0; l < kLayers; ++l) {
      const LayerExtent& layer = layers[l];
      // At a slope of 0 the radius on a disk is infinite, and so outside.
      const float place = l < kBarrelLayers ? z + fit.cotTheta * layer.position : (layer.position - z) / fit.cotTheta;
      crossed |= place > layer.low && place < layer.high ? 1U << l : 0U;
    }
    for (unsigned k = 0; k < ntuplet.size(); ++k) crossed &= ~(1U << layerOf(ntuplet[k]));
    float penalty = 0;
    for (; crossed != 0; crossed &= crossed - 1) penalty += weights.missedLayer;
    return penalty;
  }

  HS_INLINE float ofClusters(Ntuplet ntuplet) const {
    const unsigned last = ntuplet.size() - 1;
    float penalty = 0;
    for (unsigned k = 0; k <= last; ++k) {
      const HitPosition from = hits.positions[ntuplet[k == 0 ? 0 : k - 1]];
      const HitPosition to = hits.positions[ntuplet[k == last ? last : k + 1]];
      penalty += ofCluster(hits.shapes[ntuplet[k]], {to.x - from.x, to.y - from.y, to.z - from.z});
    }
    return penalty;
  }

 private:
  /// The range in which pT counts, in GeV.
  static constexpr float kLowestPt = 0.5F;
  static constexpr float kHighestPt = 10.F;
  /// A cluster is up to one pixel larger than the path that made it. With a margin, its excess lies in this range.
  static constexpr float kLeastExcess = -0.3F;
  static constexpr float kMostExcess = 1.3F;
  /// The most pixels beyond that range that count.
  static constexpr float kMostPixels = 1.25F;

  /// As in Student's distribution: proportional to chi2 within two standard deviations, and logarithmic beyond.
  static HS_INLINE float withTails(float chi2) {
    constexpr float kCore = 4;
    return static_cast<float>(math::log(double{1.F + math::max(0.F, chi2) / kCore}));
  }

  static HS_INLINE float dot(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
  static HS_INLINE float counted(float pixels) { return math::min(kMostPixels, math::max(0.F, pixels)); }

  /// The size of a cluster less that of the path, in pixels. `shift` is how far the track moves within the sensor.
  static HS_INLINE float excess(int size, float shift, const AxisResponse& axis) {
    constexpr float kSizeUnitsPerPixel = 8;
    // The size says nothing if the cluster is at the edge, or if the hits came without sizes.
    if (size <= 0) return 0;
    return static_cast<float>(size) / kSizeUnitsPerPixel - math::abs(shift - axis.lorentzWidth) / axis.pitch;
  }

  HS_INLINE float ofCluster(HitShape shape, Vector3 direction) const {
    const ModuleGeometry& module = modules[shape.module];
    const float step = module.thickness / dot(direction, module.axisZ);
    const float width = excess(shape.sizeX, step * dot(direction, module.axisX), module.x);
    const float length = excess(shape.sizeY, step * dot(direction, module.axisY), module.y);
    return weights.shortCluster * counted(kLeastExcess - length) + weights.longCluster * counted(length - kMostExcess) +
           weights.wideCluster * counted(width - kMostExcess);
  }

  HS_INLINE unsigned layerOf(std::uint32_t hit) const {
    const unsigned module = hits.shapes[hit].module;
    unsigned layer = 0;
    HS_UNROLL
    for (unsigned l = 1; l < kLayers; ++l) layer += module >= layers[l].firstModule ? 1 : 0;
    return layer;
  }
};

}  // namespace hitstream::pixel
