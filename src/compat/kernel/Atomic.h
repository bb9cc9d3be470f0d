#pragma once
#include "hitstream/kernel/Atomic.h"
