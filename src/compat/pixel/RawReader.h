#pragma once
#include "hitstream/phase1/RawReader.h"
#include "pixel/Prefetcher.h"
