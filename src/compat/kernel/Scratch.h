#pragma once
#include "hitstream/kernel/Scratch.h"
