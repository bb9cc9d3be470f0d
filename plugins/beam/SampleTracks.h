#pragma once

#include <cstdint>

#include "hitstream/kernel/Kernel.h"
#include "hitstream/tracker/Tracks.h"

namespace hitstream::pixel {

/// What the fit of the beam takes from a track.
struct BeamTrack {
  float phi = 0;
  float tip = 0;
  float zip = 0;
  float cotTheta = 0;
  /// Infinite for no track.
  float tipVariance = INFINITY;
  float zipVariance = 0;
};

/// Cuts the tracks into as many stretches as the sample has places, and takes a well-measured one from each. The choice
/// does not look at tip, so it does not pull the fit.
struct SampleTracks {
  static constexpr const char* kName = "SampleTracks";
  static constexpr unsigned kThreads = 64;

  Tracks tracks;
  Span<BeamTrack> sample;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  HS_INLINE void choose(std::uint32_t place) const {
    constexpr std::uint32_t kMostLooks = 8;
    const std::uint64_t size = tracks.size();
    const auto first = static_cast<std::uint32_t>(size * place / sample.size());
    const auto end = math::min(first + kMostLooks, static_cast<std::uint32_t>(size * (place + 1) / sample.size()));
    BeamTrack best;
    for (std::uint32_t track = first; track < end; ++track) {
      if (tracks.quality(track) < Quality::Loose) continue;
      const TrackFit fit = tracks.fit(track);
      if (fit.tipVariance < best.tipVariance)
        best = {fit.phi, fit.tip, fit.zip, fit.cotTheta, fit.tipVariance, fit.zipVariance};
    }
    sample[place] = best;
  }
};

}  // namespace hitstream::pixel
