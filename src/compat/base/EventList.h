#pragma once
#include "hitstream/base/EventList.h"
