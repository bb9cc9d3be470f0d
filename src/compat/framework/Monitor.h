#pragma once
#include "hitstream/framework/Monitor.h"
