#pragma once
#include "hitstream/phase1/RawFile.h"
