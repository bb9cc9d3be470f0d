#pragma once
#include "hitstream/base/Histogram.h"
