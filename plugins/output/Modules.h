#pragma once

#include "hitstream/framework/Registry.h"

namespace hitstream::pixel {

void addCsvOutput(Registry& registry);
void addExpectedOutput(Registry& registry);
void addSkimOutput(Registry& registry);

}  // namespace hitstream::pixel
