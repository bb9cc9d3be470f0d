#pragma once

#include <cstdint>

#include "hitstream/generator/Conditions.h"
#include "hitstream/generator/Event.h"
#include "hitstream/generator/Navigator.h"
#include "hitstream/generator/Packer.h"

namespace hitstream::generator {

/// Runs the stages of the simulation on one detector. Any number of threads may share it.
class EventGenerator {
 public:
  /// Throws InputError, naming the file, if particles cannot be followed through this detector.
  explicit EventGenerator(Conditions conditions);

  /// An event depends on nothing but these arguments and the detector.
  Event simulate(std::uint64_t seed, std::uint64_t number, double pileup) const;

  const Conditions& conditions() const { return conditions_; }
  const Packer& packer() const { return packer_; }

 private:
  Conditions conditions_;
  Navigator navigator_;
  Packer packer_;
};

}  // namespace hitstream::generator
