#pragma once

#include <array>
#include <optional>

namespace hitstream::generator {

/// How the beam differs from the beam spot that the data come with.
struct BeamError {
  /// In cm.
  std::array<double, 3> shift{};
  /// dx/dz and dy/dz, about its centre.
  std::array<double, 2> tilt{};
  /// Its sigma along z, in cm.
  std::optional<double> length{};
};

}  // namespace hitstream::generator
