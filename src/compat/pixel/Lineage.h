#pragma once
#include "hitstream/tracker/Lineage.h"
