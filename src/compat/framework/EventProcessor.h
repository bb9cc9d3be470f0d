#pragma once
#include "hitstream/framework/EventProcessor.h"
