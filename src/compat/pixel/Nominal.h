#pragma once
#include "hitstream/phase1/Nominal.h"
