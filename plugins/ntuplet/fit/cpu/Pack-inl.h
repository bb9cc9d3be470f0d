// A SIMD vector of doubles with the operations of kernel/Math.h, each of which rounds as the scalar one does.

#if defined(HITSTREAM_FIT_PACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HITSTREAM_FIT_PACK_INL_H
#undef HITSTREAM_FIT_PACK_INL_H
#else
#define HITSTREAM_FIT_PACK_INL_H
#endif

#include "hitstream/kernel/Lanes-inl.h"
#include "hitstream/kernel/Math.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {

using namespace hitstream::HWY_NAMESPACE;
using math::kNotANumber;
using math::kPi;
using math::kSmallestNormal;

struct Pack {
  using Tag = hn::ScalableTag<double>;
  using Bits = hn::RebindToUnsigned<Tag>;
  static constexpr std::uint32_t kLanes = HWY_LANES(double);

  Pack() = default;
  HWY_INLINE Pack(double value) : lanes(hn::Set(Tag(), value)) {}
  HWY_INLINE explicit Pack(hn::Vec<Tag> vector) : lanes(vector) {}

  hn::Vec<Tag> lanes;
};

using PackMask = hn::Mask<Pack::Tag>;

HWY_INLINE Pack operator+(Pack a, Pack b) { return Pack(a.lanes + b.lanes); }
HWY_INLINE Pack operator-(Pack a, Pack b) { return Pack(a.lanes - b.lanes); }
HWY_INLINE Pack operator*(Pack a, Pack b) { return Pack(a.lanes * b.lanes); }
HWY_INLINE Pack operator/(Pack a, Pack b) { return Pack(a.lanes / b.lanes); }
HWY_INLINE Pack operator-(Pack a) { return Pack(hn::Xor(a.lanes, hn::SignBit(Pack::Tag()))); }
HWY_INLINE PackMask operator<(Pack a, Pack b) { return a.lanes < b.lanes; }
HWY_INLINE PackMask operator>(Pack a, Pack b) { return a.lanes > b.lanes; }
HWY_INLINE PackMask operator==(Pack a, Pack b) { return a.lanes == b.lanes; }

HWY_INLINE Pack abs(Pack a) { return Pack(hn::AndNot(hn::SignBit(Pack::Tag()), a.lanes)); }
HWY_INLINE Pack sqrt(Pack a) { return Pack(hn::Sqrt(a.lanes)); }
HWY_INLINE Pack select(PackMask condition, Pack yes, Pack no) {
  return Pack(hn::IfThenElse(condition, yes.lanes, no.lanes));
}

HWY_INLINE Pack mantissa(Pack a) {
  const Pack::Bits bits;
  const auto fraction = hn::And(hn::BitCast(bits, a.lanes), hn::Set(bits, math::kFractionMask));
  return Pack(hn::BitCast(Pack::Tag(), hn::Or(fraction, hn::Set(bits, math::kBitsOfOne))));
}

HWY_INLINE Pack exponent(Pack a) {
  // Placed in the low bits of 2^52, the exponent's field is added to that number.
  constexpr double kTwoTo52 = 4503599627370496.0;
  const Pack::Bits bits;
  const auto field = hn::BitCast(Pack::Tag(), hn::ShiftRight<52>(hn::BitCast(bits, a.lanes)));
  return Pack(hn::Or(field, Pack(kTwoTo52).lanes)) - (kTwoTo52 + 1023);
}

#include "hitstream/kernel/Elementary.inc"

}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
