#pragma once
#include "hitstream/phase1/CablingMap.h"
