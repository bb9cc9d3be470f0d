#pragma once
#include "hitstream/framework/state/OrderedOutput.h"
