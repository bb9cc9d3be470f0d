#pragma once

#include <cstdint>

#include "simulation/Conditions.h"
#include "simulation/Event.h"
#include "simulation/Navigator.h"
#include "simulation/Packer.h"

namespace hitstream::simulation {

/// Runs the stages of the simulation on one detector. Any number of threads may share it.
class Simulator {
 public:
  /// Throws InputError, naming the file, if particles cannot be followed through this detector.
  explicit Simulator(Conditions conditions);

  /// An event depends on nothing but these arguments and the detector.
  Event simulate(std::uint64_t seed, std::uint64_t number, double pileup) const;

  const Conditions& conditions() const { return conditions_; }
  const Packer& packer() const { return packer_; }

 private:
  Conditions conditions_;
  Navigator navigator_;
  Packer packer_;
};

}  // namespace hitstream::simulation
