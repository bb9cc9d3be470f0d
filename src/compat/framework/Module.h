#pragma once
#include "hitstream/framework/Module.h"
