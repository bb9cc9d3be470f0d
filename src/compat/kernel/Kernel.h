#pragma once
#include "hitstream/kernel/Kernel.h"
