#pragma once
#include "hitstream/phase1/ExpectedCounts.h"
