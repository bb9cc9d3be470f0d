#pragma once
#include "hitstream/base/Error.h"
