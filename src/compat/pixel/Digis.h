#pragma once
#include "hitstream/phase1/Digis.h"
