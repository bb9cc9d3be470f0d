#pragma once
#include "hitstream/base/Coverage.h"
