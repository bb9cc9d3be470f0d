#pragma once
#include "hitstream/phase1/FedFormat.h"
