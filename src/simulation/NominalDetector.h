#pragma once

#include <string_view>

#include "simulation/Conditions.h"

namespace hitstream::simulation {

/// The text of data/phase1.toml, as it was at build time.
std::string_view nominalDescription();

/// The detector that a description like that one gives. Throws InputError.
Conditions buildDetector(std::string_view description);

}  // namespace hitstream::simulation
