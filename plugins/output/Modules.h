#pragma once

#include "framework/Registry.h"

namespace hitstream::pixel {

void addCsvOutput(Registry& registry);
void addExpectedOutput(Registry& registry);

}  // namespace hitstream::pixel
