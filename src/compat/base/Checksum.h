#pragma once
#include "hitstream/base/Checksum.h"
