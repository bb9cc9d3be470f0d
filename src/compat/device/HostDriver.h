#pragma once
#include "hitstream/device/HostDriver.h"
