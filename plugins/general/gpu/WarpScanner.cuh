#pragma once

// The windows of a warp's lanes differ much in size. So their rows, and then the hits of those, are dealt out evenly.

#include "Grid.h"
#include "hitstream/kernel/Block.cuh"

namespace hitstream::pixel::general {

/// One element of the range that a lane has given.
struct Dealt {
  bool has;
  std::uint32_t owner;
  std::uint32_t index;
};

/// Deals out the elements of a range from each lane, one to a lane at a time. The whole warp makes every call.
class WarpDealer {
 public:
  using Storage = uint2[kWarpSize];

  HS_DEVICE_INLINE void load(Storage& storage, Range range, std::uint32_t owner) {
    const std::uint32_t size = range.end - range.begin;
    const std::uint32_t end = warpInclusiveSum(size);
    const unsigned rank = __popc(__ballot_sync(kWholeWarp, size != 0) & lanesBelow());
    if (size != 0) storage[rank] = {owner, range.end - end};
    __syncwarp();
    first_ = size != 0 ? end - size : ~0U;
    total_ = __shfl_sync(kWholeWarp, end, kWarpSize - 1);
    dealt_ = 0;
    begun_ = 0;
  }

  HS_DEVICE_INLINE bool empty() const { return dealt_ >= total_; }

  /// It must not be empty.
  HS_DEVICE_INLINE Dealt deal(const Storage& storage) {
    // Which of these elements begin a range.
    const unsigned heads = warpSum(first_ - dealt_ < kWarpSize ? 1U << (first_ - dealt_) : 0);
    const uint2 range = storage[begun_ + __popc(heads << (kWarpSize - 1 - lane())) - 1];
    __syncwarp();
    const std::uint32_t element = dealt_ + lane();
    begun_ += __popc(heads);
    dealt_ += kWarpSize;
    return {element < total_, range.x, range.y + element};
  }

 private:
  /// Where this lane's range begins among all elements.
  std::uint32_t first_ = 0;
  std::uint32_t total_ = 0;
  std::uint32_t dealt_ = 0;
  /// The ranges that have been dealt, or a part of them.
  std::uint32_t begun_ = 0;
};

/// Goes through the hits of a window from each lane. The whole warp makes every call.
class WarpScanner {
 public:
  struct alignas(16) Rows {
    std::uint32_t firstCell;
    std::int32_t firstRow;
    std::int32_t width;
    /// Of the sheet.
    std::uint16_t rows;
    std::uint16_t columns;
  };

  struct Storage {
    Rows windows[kWarpSize];
    WarpDealer::Storage rows;
    WarpDealer::Storage hits;
  };

  HS_DEVICE_INLINE void load(Storage& storage, const Area& window) {
    const Patch& patch = window.patch;
    storage.windows[lane()] = {window.sheet.firstCell + patch.firstColumn, patch.firstRow,
                               patch.endColumn - patch.firstColumn, static_cast<std::uint16_t>(window.sheet.rows),
                               static_cast<std::uint16_t>(window.sheet.columns)};
    rows_.load(storage.rows, {0, static_cast<std::uint32_t>(max(0, patch.rows))}, lane());
  }

  /// Says whether deal() has hits to give.
  HS_DEVICE_INLINE bool goesOn(Storage& storage, const Grid& grid, bool again = false) {
#pragma unroll 1
    while (hits_.empty()) {
      if (rows_.empty()) return false;
      const Dealt row = rows_.deal(storage.rows);
      const Rows of = storage.windows[row.owner];
      Range range{};
      if (row.has)
        range = grid.rangeOf({of.firstCell, of.rows, of.columns}, {of.firstRow, 0, 0, of.width}, row.index, again);
      hits_.load(storage.hits, range, row.owner);
    }
    return true;
  }

  /// The place of a hit, and the lane whose window it is in.
  HS_DEVICE_INLINE Dealt deal(const Storage& storage) { return hits_.deal(storage.hits); }

 private:
  WarpDealer rows_;
  WarpDealer hits_;
};

}  // namespace hitstream::pixel::general
