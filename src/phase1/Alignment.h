#pragma once

#include <filesystem>

#include "hitstream/phase1/Geometry.h"

namespace hitstream::pixel {

/// Moves the modules as a table of shifts and rotations says; docs/input.md describes it. Modules that it does not name
/// keep their bytes. Throws InputError.
void align(Geometry& geometry, const std::filesystem::path& path);

}  // namespace hitstream::pixel
