#pragma once
#include "hitstream/kernel/Team.h"
