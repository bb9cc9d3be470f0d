#pragma once
#include "hitstream/base/Version.h"
