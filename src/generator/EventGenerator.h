#pragma once

#include <cstdint>

#include "hitstream/generator/BeamError.h"
#include "hitstream/generator/Conditions.h"
#include "hitstream/generator/Event.h"
#include "hitstream/generator/Gun.h"
#include "hitstream/generator/Navigator.h"
#include "hitstream/generator/Packer.h"

namespace hitstream::generator {

/// Runs the stages of the simulation on one detector. Any number of threads may share it.
class EventGenerator {
 public:
  /// Throws InputError, naming the file, if particles cannot be followed through this detector. `field` is as in
  /// Helix::of.
  explicit EventGenerator(Conditions conditions, double field = pixel::kNominalField, const BeamError& beamError = {});

  /// An event depends on nothing but these arguments and the detector.
  Event simulate(std::uint64_t seed, std::uint64_t number, double pileup, const std::optional<Gun>& gun = {}) const;

  const Conditions& conditions() const { return conditions_; }
  double field() const { return field_; }
  const Packer& packer() const { return packer_; }

 private:
  Conditions conditions_;
  double field_;
  BeamError beamError_;
  Navigator navigator_;
  Packer packer_;
};

}  // namespace hitstream::generator
