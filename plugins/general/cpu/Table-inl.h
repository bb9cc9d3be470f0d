// Records as columns, for loops over lanes. Include it after hwy/foreach_target.h.

#if defined(HITSTREAM_GENERAL_TABLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HITSTREAM_GENERAL_TABLE_INL_H
#undef HITSTREAM_GENERAL_TABLE_INL_H
#else
#define HITSTREAM_GENERAL_TABLE_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>

#include "hitstream/kernel/Lanes-inl.h"
#include "plan/Plan.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::general::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using hitstream::HWY_NAMESPACE::forLanes;
using hitstream::HWY_NAMESPACE::keepScalar;
using hitstream::HWY_NAMESPACE::kLanes;
using hitstream::HWY_NAMESPACE::maskOf;

/// Every field of a record has 32 bits. Rows that were not set hold earlier records, or zeros.
template <class Record, std::size_t Rows, class Field = float>
class Table {
 public:
  HWY_INLINE void set(std::size_t row, const Record& record) {
    const auto fields = std::bit_cast<Fields>(record);
#pragma GCC unroll 64
    for (std::size_t field = 0; field < kFields; ++field) columns_[field][row] = fields[field];
  }

  /// Sets the rows below `size` to recordOf(row), a reference. It transposes four fields of several rows at a time.
  template <class RecordOf>
  HWY_INLINE void gather(std::uint32_t size, RecordOf recordOf) {
#if HWY_TARGET == HWY_SCALAR
    for (std::uint32_t row = 0; row < size; ++row) set(row, recordOf(row));
#else
    const hn::CappedTag<Field, 8> tag;
    const hn::CappedTag<Field, 4> four;
    constexpr std::uint32_t kWidth = hn::MaxLanes(tag);
    static_assert(kFields >= 4 && Rows % kWidth == 0);
    for (std::uint32_t first = 0; first < size; first += kWidth) {
      std::array<const Field*, kWidth> records;
#pragma GCC unroll 8
      for (std::uint32_t i = 0; i < kWidth; ++i) {
        records[i] = reinterpret_cast<const Field*>(&recordOf(std::min(first + i, size - 1)));
      }
#pragma GCC unroll 16
      for (std::size_t next = 0; next < kFields; next += 4) {
        const std::size_t field = std::min(next, kFields - 4);
        const auto load = [&](std::size_t i) {
          if constexpr (kWidth == 4) {
            return hn::LoadU(four, records[i] + field);
          } else {
            return hn::Combine(tag, hn::LoadU(four, records[i + 4] + field), hn::LoadU(four, records[i] + field));
          }
        };
        const auto a = load(0), b = load(1), c = load(2), d = load(3);
        const auto acLow = hn::InterleaveLower(tag, a, c), acHigh = hn::InterleaveUpper(tag, a, c);
        const auto bdLow = hn::InterleaveLower(tag, b, d), bdHigh = hn::InterleaveUpper(tag, b, d);
        hn::Store(hn::InterleaveLower(tag, acLow, bdLow), tag, &columns_[field][first]);
        hn::Store(hn::InterleaveUpper(tag, acLow, bdLow), tag, &columns_[field + 1][first]);
        hn::Store(hn::InterleaveLower(tag, acHigh, bdHigh), tag, &columns_[field + 2][first]);
        hn::Store(hn::InterleaveUpper(tag, acHigh, bdHigh), tag, &columns_[field + 3][first]);
      }
    }
#endif
  }

  HWY_INLINE Record operator[](std::size_t row) const {
    Fields fields;
#pragma GCC unroll 64
    for (std::size_t field = 0; field < kFields; ++field) fields[field] = columns_[field][row];
    return std::bit_cast<Record>(fields);
  }

 private:
  static constexpr std::size_t kFields = sizeof(Record) / sizeof(Field);
  using Fields = std::array<Field, kFields>;

  HWY_ALIGN std::array<std::array<Field, Rows>, kFields> columns_{};
};

/// One layer for all lanes. GCC does not vectorise a choice by a condition that it knows to be the same in each.
class EachLane {
 public:
  explicit EachLane(const Surface& surface) : surface_(surface) {
    disc_.fill(surface.disc);
    asm volatile("" : "+m"(disc_));
  }

  HWY_INLINE Surface operator[](std::size_t lane) const {
    Surface surface = surface_;
    surface.disc = disc_[lane];
    return surface;
  }

 private:
  Surface surface_;
  std::array<float, kLanes> disc_{};
};

/// Calls f(row, lane) in SIMD for the rows below `size`, and for the rest of their last vector.
template <class F>
HWY_INLINE void forRows(std::size_t size, F f) {
  for (std::size_t first = 0; first < size; first += kLanes)
    forLanes(0, [&](std::size_t lane) { f(first + lane, lane); });
}

}  // namespace hitstream::pixel::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
