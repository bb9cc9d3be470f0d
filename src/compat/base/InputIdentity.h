#pragma once
#include "hitstream/base/InputIdentity.h"
