// Lanes.inc as a header that stands alone. Include it after hwy/foreach_target.h; it fills hitstream::HWY_NAMESPACE
// once for each instruction set.

#if defined(HITSTREAM_KERNEL_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HITSTREAM_KERNEL_LANES_INL_H
#undef HITSTREAM_KERNEL_LANES_INL_H
#else
#define HITSTREAM_KERNEL_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace hitstream::HWY_NAMESPACE {

#include "hitstream/kernel/Lanes.inc"

}  // namespace hitstream::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
