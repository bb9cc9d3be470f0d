#pragma once
#include "hitstream/framework/state/Part.h"
