#pragma once

#include "hitstream/framework/Registry.h"

namespace hitstream::pixel {

void addChecksum(Registry& registry);
void addCountValidator(Registry& registry);
void addErrorSummary(Registry& registry);
void addHistograms(Registry& registry);
void addStageCounts(Registry& registry);

}  // namespace hitstream::pixel
