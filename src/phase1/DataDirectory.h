#pragma once

#include <array>

#include "hitstream/phase1/CablingMap.h"
#include "hitstream/phase1/FedList.h"
#include "hitstream/phase1/Gains.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::pixel {

inline constexpr std::array kConditionsFileNames{FedList::kFileName, CablingMap::kFileName, Gains::kFileName,
                                                 Geometry::kFileName, BeamSpot::kFileName};

}  // namespace hitstream::pixel
