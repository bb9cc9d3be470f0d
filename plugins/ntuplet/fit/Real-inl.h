// Chooses what the fits' -inl.h files are compiled for. After Highway's headers, they fill HWY_NAMESPACE once for each
// instruction set, and Real is a Pack. Without them they fill `scalar`, for host and device, and Real is double.

#if defined(HITSTREAM_FIT_REAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HITSTREAM_FIT_REAL_INL_H
#undef HITSTREAM_FIT_REAL_INL_H
#else
#define HITSTREAM_FIT_REAL_INL_H
#endif

#include "fit/Helix.h"

#ifdef HWY_NAMESPACE

#include "fit/cpu/Pack-inl.h"

#define HS_FIT_NAMESPACE HWY_NAMESPACE
#define HS_BEFORE_FIT_NAMESPACE() HWY_BEFORE_NAMESPACE()
#define HS_AFTER_FIT_NAMESPACE() HWY_AFTER_NAMESPACE()

#else

#define HS_FIT_NAMESPACE scalar
#define HS_BEFORE_FIT_NAMESPACE() static_assert(true)
#define HS_AFTER_FIT_NAMESPACE() static_assert(true)

namespace hitstream::pixel::scalar {

// NOLINTBEGIN(misc-unused-using-decls): the files that include this one use them
using math::abs;
using math::asinh;
using math::atan2;
using math::log;
using math::select;
using math::sqrt;
// NOLINTEND(misc-unused-using-decls)

}  // namespace hitstream::pixel::scalar

#endif
#endif
