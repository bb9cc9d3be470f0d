#pragma once
#include "hitstream/kernel/Math.h"
