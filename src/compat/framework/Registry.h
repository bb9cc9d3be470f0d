#pragma once
#include "hitstream/framework/Registry.h"
