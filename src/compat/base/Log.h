#pragma once
#include "hitstream/base/Log.h"
