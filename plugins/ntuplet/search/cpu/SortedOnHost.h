#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "search/Search.h"

namespace hitstream::pixel {

/// A hit's number and module.
struct HitTag {
  static_assert(kModules <= 1U << (32 - kHitBits));
  std::uint32_t bits;

  HS_INLINE std::uint32_t hit() const { return bits & kMaxHits; }
  HS_INLINE std::uint32_t module() const { return bits >> kHitBits; }
};

/// All the lists of hits as columns, one after the other, each sorted by bin of azimuth. The bins next to the seam are
/// repeated beyond each end, with their azimuth moved by a turn, so that every window is one stretch.
class SortedOnHost {
 public:
  /// After each list there are this many entries whose r is NaN, for a vector load to run into.
  static constexpr std::uint32_t kPadding = 16;

  void fill(const Search& search);

  /// Where each of a list's PhiBins starts, and where the last ends. The repeated bins lie before and after them.
  const std::uint32_t* bins(unsigned list) const { return &starts_[list][kRepeatedBins]; }

  /// Search::combinationsFrom(), over all sectors.
  atomic::Key64 combinationsAt(const Search& search, const Junction& junction) const;

  /// The bin of an azimuth that may lie beyond the seam.
  static int binOf(int azimuth) { return (azimuth + kAzimuthTurn / 2) >> (16 - PhiBins::kBits); }

  SearchHit operator[](std::size_t place) const { return {r[place], z[place], phi[place], length[place]}; }

  std::vector<float> r;
  std::vector<float> z;
  std::vector<float> phi;
  std::vector<float> length;
  /// The bits of a HitTag.
  std::vector<std::uint32_t> tags;

  // By hit number.
  std::vector<SearchHit> all;
  std::vector<std::uint8_t> layers;

 private:
  /// They must cover the widest window of any layer pair.
  static constexpr unsigned kRepeatedBins = kMaxDeltaPhi / (kAzimuthTurn / PhiBins::kCount);
  static_assert(kRepeatedBins * kAzimuthTurn / PhiBins::kCount >= kMaxDeltaPhi && 2 * kRepeatedBins < PhiBins::kCount);
  using Starts = std::array<std::uint32_t, PhiBins::kCount + 2 * kRepeatedBins + 1>;

  /// Sorts members_ into the columns from `place` on, and returns where the next list may start.
  std::uint32_t append(const Hits& hits, std::size_t count, std::uint32_t place, Starts& starts);
  void repeat(std::uint32_t begin, std::uint32_t end, std::uint32_t to, float turn);

  std::vector<Starts> starts_;
  std::vector<std::uint32_t> members_;
};

}  // namespace hitstream::pixel
