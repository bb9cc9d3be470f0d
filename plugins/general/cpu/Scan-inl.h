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

  HWY_INLINE void add(const Grid& grid, const Sheet sheet, const Patch patch, std::uint32_t owner) {
    const std::size_t most = size_ + std::max(0, patch.rows) * (kMostInRow / Width + 1);
    if (most > runs_.size()) runs_.resize(2 * most);
    Run* next = runs_.data() + size_;
    for (std::int32_t row = 0; row < patch.rows; ++row) {
      Range range = grid.rangeOf(sheet, patch, row);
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

/// The hits of runs that have passed a test. The caller empties it while it still has room for Width.
template <std::uint32_t Width, std::uint32_t Capacity>
struct Matches {
  /// misfit(spot) is kNoMatch for a hit that fails.
  template <class Misfit>
  HWY_INLINE void take(const Run& run, const Spot* spots, Misfit misfit) {
    const hn::CappedTag<float, Width> floats;
    const hn::RebindToUnsigned<decltype(floats)> numbers;
    HWY_ALIGN std::array<std::array<float, Width>, 5> lanes;
    auto x = hn::Zero(floats), y = x, z = x, length = x;
    hn::LoadInterleaved4(floats, &spots[run.begin].x, x, y, z, length);
    hn::Store(x, floats, lanes[0].data());
    hn::Store(y, floats, lanes[1].data());
    hn::Store(z, floats, lanes[2].data());
    hn::Store(length, floats, lanes[3].data());
    forLanes<Width>(
        0, [&](std::size_t i) { lanes[4][i] = misfit(Spot{lanes[0][i], lanes[1][i], lanes[2][i], lanes[3][i]}); });
    const auto values = hn::Load(floats, lanes[4].data());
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
