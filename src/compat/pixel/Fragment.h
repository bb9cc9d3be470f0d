#pragma once
#include "hitstream/phase1/Fragment.h"
