#pragma once
#include "hitstream/phase1/HitsFile.h"
