#pragma once

#include <cstddef>
#include <optional>

#include "hitstream/cli/tools/detector/Survey.h"

namespace hitstream::survey {

/// The luminous region along z, in cm.
struct Beam {
  /// 0, unless the tracks show clearly that it is not.
  double centre;
  double length;
  std::size_t tracks;
};

/// From stiff, central tracks through the innermost cylinders. None if they come from too few collisions to tell.
std::optional<Beam> measureBeam(const Survey& survey, double tesla);

}  // namespace hitstream::survey
