#pragma once
#include "hitstream/base/EventSelection.h"
