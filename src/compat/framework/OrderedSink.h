#pragma once
#include "hitstream/framework/state/OrderedSink.h"
