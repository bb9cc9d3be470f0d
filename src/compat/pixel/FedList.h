#pragma once
#include "hitstream/phase1/FedList.h"
