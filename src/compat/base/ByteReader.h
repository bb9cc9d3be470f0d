#pragma once
#include "hitstream/base/ByteReader.h"
