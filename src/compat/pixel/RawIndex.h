#pragma once
#include "hitstream/phase1/RawIndex.h"
#include "pixel/RawReader.h"
