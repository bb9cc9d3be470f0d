#pragma once

#include <cstdint>
#include <optional>

#include "hitstream/generator/Collisions.h"
#include "hitstream/generator/Surfaces.h"

namespace hitstream::generator {

/// Simulates hits in the layers of any detector, without pixels. Any number of threads may share it.
class HitGenerator {
 public:
  explicit HitGenerator(pixel::Detector detector, const BeamError& beamError = {});

  /// An event depends on nothing but these arguments and the detector.
  Event simulate(std::uint64_t seed, std::uint64_t number, double pileup, const std::optional<Gun>& gun = {}) const;

  const pixel::Detector& detector() const { return detector_; }

 private:
  void follow(unsigned index, Event& event, Random& random) const;
  void addNoise(Event& event, Random& random) const;

  pixel::Detector detector_;
  BeamError beamError_;
  Surfaces surfaces_;
  Reach reach_;
};

}  // namespace hitstream::generator
