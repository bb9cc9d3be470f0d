#pragma once
#include "hitstream/tracker/Hits.h"
