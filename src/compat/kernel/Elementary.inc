#include "hitstream/kernel/Elementary.inc"
