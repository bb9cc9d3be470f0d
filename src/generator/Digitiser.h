#pragma once

#include <span>

#include "hitstream/generator/Conditions.h"
#include "hitstream/generator/Event.h"
#include "hitstream/generator/Packer.h"
#include "hitstream/generator/Random.h"

namespace hitstream::generator {

/// Fills the pixels and crossings of `event`: sums the charge of `crossings` in each pixel, adds noise, applies the
/// threshold and undoes the calibration. Pixels that `packer` cannot send, or whose column is dead or noisy, stay dark.
void digitise(const Conditions& conditions, const Packer& packer, std::span<const Crossing> crossings, Event& event,
              Random& random);

}  // namespace hitstream::generator
