// What the CPU's traversals need beyond Highway's own operations, for vectors of 32-bit lanes. Like Elementary.inc,
// this file is included once for each of Highway's instruction sets.

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
inline constexpr std::uint32_t kLanes = HWY_LANES(float);

/// Bit i is set if lane i is.
template <class Tag>
HWY_INLINE std::uint32_t bitsOf(Tag tag, hn::Mask<Tag> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return static_cast<std::uint32_t>(bits);
}

/// Calls f(i) for the kLanes values of i from `first`, as one SIMD loop. This is how a formula that is written for one
/// value, for host and device, runs on a whole vector: it rounds alike, whether the compiler vectorises it or not. No
/// call may read what another writes.
template <std::size_t Count = kLanes, class F>
HWY_INLINE void forLanes(std::size_t first, F f) {
#ifndef __clang__
#pragma GCC ivdep
#pragma GCC unroll 1
#endif
  for (std::size_t lane = 0; lane < Count; ++lane) f(first + lane);
}

/// Keeps the compiler from vectorising the loop that it stands in, where shuffles would cost more than they save.
HWY_INLINE void keepScalar() { asm volatile(""); }

/// All ones or all zeros. GCC vectorises conditions more readily in this form.
HWY_INLINE std::uint32_t maskOf(bool condition) { return condition ? ~0U : 0U; }
