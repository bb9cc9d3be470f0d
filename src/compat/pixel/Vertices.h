#pragma once
#include "hitstream/tracker/Vertices.h"
