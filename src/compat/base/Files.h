#pragma once
#include "hitstream/base/Files.h"
#include "hitstream/io/OutputFile.h"
