#pragma once
#include "hitstream/kernel/Block.cuh"
