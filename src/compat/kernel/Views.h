#pragma once
#include "hitstream/kernel/Views.h"
