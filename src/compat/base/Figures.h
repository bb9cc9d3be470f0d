#pragma once
#include "hitstream/base/Figures.h"
