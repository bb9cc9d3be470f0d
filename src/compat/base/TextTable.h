#pragma once
#include "hitstream/io/TextTable.h"
