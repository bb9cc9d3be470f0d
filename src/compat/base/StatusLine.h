#pragma once
#include "hitstream/base/StatusLine.h"
