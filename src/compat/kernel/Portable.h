#pragma once
#include "hitstream/kernel/Portable.h"
