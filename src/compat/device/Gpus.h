#pragma once
#include "hitstream/device/Gpus.h"
