#pragma once
#include "hitstream/phase1/Clusters.h"
