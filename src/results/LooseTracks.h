#pragma once

#include "hitstream/framework/Module.h"
#include "hitstream/results/SelectLoose.h"

namespace hitstream::pixel {

/// Selects on the device, so that the other ntuplets never cross the link.
Pending<LooseTracks> downloadLoose(Step& step, const Tracks& all);

/// Has the schedule do that for a module that reads Arrived<LooseTracks>, with the Tracks of the same label.
const detail::Derivation* downloadOf(const Arrived<LooseTracks>* tag);

}  // namespace hitstream::pixel
