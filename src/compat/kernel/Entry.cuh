#pragma once
#include "hitstream/kernel/Entry.cuh"
