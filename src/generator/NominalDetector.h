#pragma once

#include <string_view>

#include "hitstream/generator/Conditions.h"

namespace hitstream::generator {

/// The text of data/phase1.toml, as it was at build time.
std::string_view nominalDescription();

/// The detector that a description like that one gives. Throws InputError.
Conditions buildDetector(std::string_view description);

}  // namespace hitstream::generator
