#pragma once
#include "hitstream/phase1/Topology.h"
