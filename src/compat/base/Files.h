#pragma once
#include "hitstream/base/Files.h"
