#pragma once
#include "hitstream/phase1/Gains.h"
