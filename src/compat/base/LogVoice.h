#pragma once
#include "hitstream/base/LogVoice.h"
