// Include it after hwy/foreach_target.h.

#if defined(HITSTREAM_KERNEL_COMPRESSOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HITSTREAM_KERNEL_COMPRESSOR_INL_H
#undef HITSTREAM_KERNEL_COMPRESSOR_INL_H
#else
#define HITSTREAM_KERNEL_COMPRESSOR_INL_H
#endif

#include <array>

#include "hitstream/kernel/Lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::HWY_NAMESPACE {

/// Moves the lanes that pass to the front of a vector of floats.
template <class Tag = Floats>
class Compressor {
 public:
  using Vector = hn::Vec<Tag>;

  // Highway's own, without AVX-512, builds its table anew in every call when compiled by GCC.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4 || HWY_TARGET == HWY_SSSE3
  HWY_INLINE explicit Compressor(hn::Mask<Tag> pass)
      : order_(hn::SetTableIndices(Tag(), kOrders[bitsOf(Tag(), pass)].data())) {}
  HWY_INLINE Vector operator()(Vector values) const { return hn::TableLookupLanes(values, order_); }

 private:
  static constexpr std::size_t kWidth = hn::MaxLanes(Tag());
  static constexpr auto kOrders = [] {
    std::array<std::array<std::int32_t, kWidth>, 1U << kWidth> orders{};
    for (unsigned bits = 0; bits < orders.size(); ++bits) {
      for (unsigned lane = 0, kept = 0; lane < orders[bits].size(); ++lane) {
        if ((bits >> lane & 1) != 0) orders[bits][kept++] = static_cast<std::int32_t>(lane);
      }
    }
    return orders;
  }();

  decltype(hn::SetTableIndices(Tag(), kOrders[0].data())) order_;
#else
  HWY_INLINE explicit Compressor(hn::Mask<Tag> pass) : pass_(pass) {}
  HWY_INLINE Vector operator()(Vector values) const { return hn::Compress(values, pass_); }

 private:
  hn::Mask<Tag> pass_;
#endif
};

}  // namespace hitstream::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
