#pragma once
#include "hitstream/phase1/FileNames.h"
