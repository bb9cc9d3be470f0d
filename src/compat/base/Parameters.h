#pragma once
#include "hitstream/base/Parameters.h"
