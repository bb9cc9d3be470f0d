#pragma once
#include "hitstream/phase1/Geometry.h"
