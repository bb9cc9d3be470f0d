#pragma once

#include <span>

#include "simulation/Conditions.h"
#include "simulation/Event.h"
#include "simulation/Packer.h"
#include "simulation/Random.h"

namespace hitstream::simulation {

/// Fills the pixels and crossings of `event`: sums the charge of `crossings` in each pixel, adds noise, applies the
/// threshold and undoes the calibration. Pixels that `packer` cannot send, or whose column is dead or noisy, stay dark.
void digitise(const Conditions& conditions, const Packer& packer, std::span<const Crossing> crossings, Event& event,
              Random& random);

}  // namespace hitstream::simulation
