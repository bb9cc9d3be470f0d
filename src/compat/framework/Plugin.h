#pragma once
#include "hitstream/framework/Plugin.h"
