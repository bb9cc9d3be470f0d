#pragma once
#include "hitstream/tracker/Tracks.h"
