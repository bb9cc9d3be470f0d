#include "hitstream/kernel/Lanes.inc"
