#pragma once
#include "hitstream/kernel/Scalar.h"
