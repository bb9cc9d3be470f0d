#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "Search.h"

namespace hitstream::pixel {

/// One list of hits as columns, sorted by bin of azimuth. The bins next to the seam are repeated beyond each end, with
/// their azimuth moved by a turn, so that every window is one stretch.
class SortedOnHost {
 public:
  /// A vector load may run this far past the end.
  static constexpr std::uint32_t kPadding = 64;

  struct Stretch {
    std::uint32_t begin;
    std::uint32_t end;
  };

  /// `all` holds the SearchHit of every hit.
  void fill(const Search& search, const HitList& list, const std::vector<SearchHit>& all);

  /// Each hit once.
  Stretch whole() const { return {starts_[kRepeatedBins], starts_[kRepeatedBins + PhiBins::kCount]}; }

  /// Where each of the PhiBins starts, and where the last ends.
  const std::uint32_t* bins() const { return &starts_[kRepeatedBins]; }

  Stretch around(float centre, float reach) const {
    return {starts_[binOf(static_cast<int>(centre - reach))], starts_[binOf(static_cast<int>(centre + reach)) + 1]};
  }

  SearchHit operator[](std::uint32_t place) const { return {r[place], z[place], phi[place], length[place]}; }

  std::vector<float> r;
  std::vector<float> z;
  std::vector<float> phi;
  std::vector<float> length;
  std::vector<std::uint32_t> hits;

 private:
  /// They must cover the widest window of any layer pair.
  static constexpr unsigned kRepeatedBins = 16;
  static constexpr unsigned kBins = PhiBins::kCount + 2 * kRepeatedBins;

  static unsigned binOf(int azimuth) {
    return static_cast<unsigned>(((azimuth + kAzimuthTurn / 2) >> (16 - PhiBins::kBits)) + int{kRepeatedBins});
  }

  std::array<std::uint32_t, kBins + 2> starts_{};
  std::vector<std::uint32_t> members_;
};

}  // namespace hitstream::pixel
