#pragma once
#include "hitstream/framework/state/Accumulator.h"
