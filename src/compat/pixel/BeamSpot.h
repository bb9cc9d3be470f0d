#pragma once
#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/BeamSpot.h"
#include "pixel/Geometry.h"
