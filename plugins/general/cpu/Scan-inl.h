// Scans many windows with few branches: first their rows are listed, then each is tested as one vector. Include it
// after hwy/foreach_target.h.

#if defined(HITSTREAM_GENERAL_SCAN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HITSTREAM_GENERAL_SCAN_INL_H
#undef HITSTREAM_GENERAL_SCAN_INL_H
#else
#define HITSTREAM_GENERAL_SCAN_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <vector>

#include "Grid.h"
#include "cpu/Table-inl.h"
#include "hitstream/kernel/Compressor-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::general::HWY_NAMESPACE {

/// For narrow windows.
inline constexpr std::uint32_t kFewLanes = std::min(kLanes, 4U);

/// Hits that follow each other in the grid, and whose window they are in.
struct Run {
  std::uint32_t owner;
  std::uint32_t begin;
  std::uint32_t size;
};

/// Each has from 1 to Width hits.
template <std::uint32_t Width>
class Runs {
 public:
  void clear() { size_ = 0; }

  /// `hits` is a Grid, or UnusedHits.
  template <class Hits>
  HWY_INLINE void add(const Hits& hits, const Sheet sheet, const Patch patch, std::uint32_t owner) {
    const std::size_t most = size_ + std::max(0, patch.rows) * (kMostInRow / Width + 1);
    if (most > runs_.size()) runs_.resize(2 * most);
    Run* next = runs_.data() + size_;
    for (std::int32_t row = 0; row < patch.rows; ++row) {
      Range range = hits.rangeOf(sheet, patch, row);
      for (; range.end - range.begin > Width; range.begin += Width) *next++ = {owner, range.begin, Width};
      *next = {owner, range.begin, range.end - range.begin};
      next += range.end != range.begin ? 1 : 0;
    }
    size_ = next - runs_.data();
  }

  const Run* begin() const { return runs_.data(); }
  const Run* end() const { return runs_.data() + size_; }

 private:
  std::vector<Run> runs_;
  std::size_t size_ = 0;
};

/// The kFewLanes spots from a place on, as columns.
class FewSpots {
 public:
  HWY_INLINE explicit FewSpots(const Spot* first) {
    const hn::CappedTag<float, kFewLanes> floats;
    auto x = hn::Zero(floats), y = x, z = x, size = x;
    hn::LoadInterleaved4(floats, &first->x, x, y, z, size);
    hn::Store(x, floats, x_.data());
    hn::Store(y, floats, y_.data());
    hn::Store(z, floats, z_.data());
    hn::Store(size, floats, size_.data());
  }

  HWY_INLINE Spot operator[](std::size_t lane) const { return {x_[lane], y_[lane], z_[lane], size_[lane]}; }

 private:
  alignas(16) std::array<float, kFewLanes> x_{}, y_{}, z_{}, size_{};
};

/// The hits of runs that have passed a test. The caller empties it while it still has room for Width.
template <std::uint32_t Width, std::uint32_t Capacity>
struct Matches {
  /// misfit(lane) is kNoMatch for a hit that fails.
  template <class Misfit>
  HWY_INLINE void take(const Run& run, Misfit misfit) {
    const hn::CappedTag<float, Width> floats;
    const hn::RebindToUnsigned<decltype(floats)> numbers;
    HWY_ALIGN std::array<float, Width> lanes;
    forLanes<Width>(0, [&](std::size_t lane) { lanes[lane] = misfit(lane); });
    const auto values = hn::Load(floats, lanes.data());
    const auto passed = hn::And(hn::FirstN(floats, run.size), hn::Lt(values, hn::Set(floats, kNoMatch)));
    const hitstream::HWY_NAMESPACE::Compressor<hn::CappedTag<float, Width>> compress(passed);
    const auto own = hn::BitCast(floats, hn::Add(hn::Iota(numbers, 0), hn::Set(numbers, run.begin)));
    const std::uint32_t end = size;
    hn::StoreU(compress(values), floats, &misfits[end]);
    hn::StoreU(hn::BitCast(numbers, compress(own)), numbers, &places[end]);
    hn::StoreU(hn::Set(numbers, run.owner), numbers, &owners[end]);
    size = end + static_cast<std::uint32_t>(hn::CountTrue(floats, passed));
  }

  std::array<std::uint32_t, Capacity> owners{};
  std::array<std::uint32_t, Capacity> places{};
  std::array<float, Capacity> misfits{};
  std::uint32_t size = 0;
};

}  // namespace hitstream::pixel::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
