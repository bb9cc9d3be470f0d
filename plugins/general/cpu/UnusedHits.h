#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "Grid.h"

namespace hitstream::pixel::general {

/// The hits that no track has taken, as columns, in the order of their places.
struct UnusedHits {
  class Storage;

  HS_INLINE Spot operator[](std::size_t i) const { return {x[i], y[i], z[i], size[i]}; }

  /// Of the unused hits among those that the grid gives.
  HS_INLINE Range rangeOf(const Sheet& sheet, const Patch& patch, std::int32_t row) const {
    const Range all = grid.rangeOf(sheet, patch, row);
    return {before[all.begin], before[all.end]};
  }

  Grid grid;
  /// How many lie before each place.
  const std::uint32_t* before;
  std::span<const std::uint32_t> places;
  const float* x;
  const float* y;
  const float* z;
  const float* size;
};

class UnusedHits::Storage {
 public:
  /// A column may be read `padding` past its end. The result lasts until the next call.
  UnusedHits fill(const Grid grid, std::uint32_t padding) {
    const std::uint32_t all = grid.size();
    const std::size_t stride = all + padding;
    columns_.resize(4 * stride);
    places_.resize(all);
    before_.resize(all + 1);
    float* const x = columns_.data();
    std::uint32_t count = 0;
    for (std::uint32_t place = 0; place < all; ++place) {
      const Spot spot = grid.spots[place];
      before_[place] = count;
      places_[count] = place;
      x[count] = spot.x;
      x[stride + count] = spot.y;
      x[2 * stride + count] = spot.z;
      x[3 * stride + count] = spot.size;
      count += spot.size >= 0 ? 1 : 0;
    }
    before_[all] = count;
    return {grid, before_.data(), {places_.data(), count}, x, x + stride, x + 2 * stride, x + 3 * stride};
  }

 private:
  std::vector<float> columns_;
  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> before_;
};

}  // namespace hitstream::pixel::general
