#pragma once
#include "hitstream/framework/state/Divisible.h"
