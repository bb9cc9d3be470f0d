#pragma once

// Two ways for a block to join the touching pixels of a unit. Each has clear(), then insert() for every pixel, then
// firstWord() and join() in whole warps, with barriers between. Kernel is FindClusters or its Alone.

#include <bit>

#include "Kernels.h"
#include "hitstream/kernel/Block.cuh"

namespace hitstream::pixel {

/// A pixel as one number, such that its neighbours are a fixed step away, even at the edge. No pixel has the key 0.
struct PixelKey {
  static constexpr unsigned kColumnShift = 8;
  static constexpr unsigned kModuleShift = 17;
  static constexpr std::uint32_t kColumnStep = 1U << kColumnShift;

  static __device__ std::uint32_t of(Digi digi) {
    return (digi.module << kModuleShift) + ((digi.column + 1) << kColumnShift) + (digi.row + 1);
  }
  static __device__ unsigned row(std::uint32_t key) { return key % kColumnStep - 1; }
  static __device__ unsigned column(std::uint32_t key) { return key % (1U << kModuleShift) / kColumnStep - 1; }
  static __device__ unsigned module(std::uint32_t key) { return key >> kModuleShift; }
};

/// What is kept of a word. `link` serves the search for neighbours, and then leads round the pixels of a cluster.
struct alignas(8) Pixel {
  std::uint32_t key;
  std::uint32_t link;
};

/// For a unit in shared memory. The pixels of a column are chained, and each pixel walks its own chain and that to its
/// left. A link names its pixel, so that a step is one load and a minimum, with no branch.
template <class Kernel>
class ColumnChains {
 public:
  static constexpr unsigned kHeadBits = 10;
  static constexpr unsigned kHeads = 1U << kHeadBits;

  /// `pixels` has one element beyond Kernel::kSharedWords, where every chain ends.
  HS_DEVICE_INLINE ColumnChains(Pixel* pixels, std::uint32_t* parents, std::uint32_t* heads)
      : pixels_(pixels), parents_(parents), heads_(heads) {}

  HS_DEVICE_INLINE void clear() const {
    for (unsigned i = threadIdx.x; i < kHeads / 4; i += Kernel::kThreads) {
      reinterpret_cast<uint4*>(heads_)[i] = {kEnd, kEnd, kEnd, kEnd};
    }
    if (threadIdx.x == 0) pixels_[Kernel::kSharedWords].link = kEnd;
  }

  HS_DEVICE_INLINE void insert(std::uint32_t i, std::uint32_t key) const {
    pixels_[i].link = atomicExch(&heads_[column(key) % kHeads], nameOf(key) + i * sizeof(Pixel));
  }

  /// The lowest word with this pixel. It means nothing for the key 0.
  HS_DEVICE_INLINE std::uint32_t firstWord(std::uint32_t key) const {
    std::uint32_t lowest = ~0U;
    for (std::uint32_t link = key != 0 ? heads_[column(key) % kHeads] : kEnd; link != kEnd; link = at(link).link) {
      lowest = min(lowest, link - nameOf(key));
    }
    return indexOf(lowest);
  }

  HS_DEVICE_INLINE void join(std::uint32_t i, std::uint32_t key) const {
    std::uint32_t own = key != 0 ? heads_[column(key) % kHeads] : kEnd;
    std::uint32_t left = key != 0 ? heads_[(column(key) - 1) % kHeads] : kEnd;
    // Links count from the row below. Those before it wrap round, and become large.
    const std::uint32_t base = nameOf(key) - kRowStep;
    std::uint32_t lowestOwn = ~0U;
    std::uint32_t lowestLeft = ~0U;
    std::uint32_t highestLeft = 0;
    do {
      lowestOwn = min(lowestOwn, own - base);
      lowestLeft = min(lowestLeft, left - base);
      highestLeft = max(highestLeft, left - (base + 3 * kRowStep));
      own = at(own).link;
      left = at(left).link;
    } while (anyLane(min(own, left) != kEnd));

    // The pixel below is joined to its own left neighbours, and those in one column to each other. With no neighbour,
    // lowestOwn is the first word with this same pixel.
    const bool below = lowestOwn < kRowStep;
    const std::uint32_t first = below || lowestLeft >= 3 * kRowStep ? lowestOwn : lowestLeft;
    const bool upperLeftApart = highestLeft >= 0U - kRowStep && lowestLeft / kRowStep != 1;
    if (key != 0) atomic::unite(parents_, i, indexOf(first));
    __syncwarp();
    if (key != 0 && upperLeftApart && (below || lowestLeft < kRowStep))
      atomic::unite(parents_, i, indexOf(highestLeft));
  }

 private:
  /// A link is, from the top: the bits of the column that the head does not tell, the row, and the pixel's offset.
  static constexpr unsigned kRowShift = 14;
  static constexpr std::uint32_t kRowStep = 1U << kRowShift;
  static constexpr std::uint32_t kEnd = 0U - kRowStep + Kernel::kSharedWords * sizeof(Pixel);
  static_assert(Kernel::kSharedWords * sizeof(Pixel) < kRowStep);
  static_assert((kModules << PixelKey::kModuleShift >> kHeadBits) < kEnd / kRowStep - PixelKey::kColumnStep);

  static HS_DEVICE_INLINE std::uint32_t tag(std::uint32_t key) { return key >> (PixelKey::kColumnShift + kHeadBits); }

  /// Shifts each module's columns by another amount, so that the heads fill evenly.
  static HS_DEVICE_INLINE std::uint32_t column(std::uint32_t key) {
    constexpr std::uint32_t kStagger = 181;
    return (key >> PixelKey::kColumnShift) + tag(key) * kStagger;
  }

  static HS_DEVICE_INLINE std::uint32_t nameOf(std::uint32_t key) {
    return (tag(key) << PixelKey::kColumnShift | key % PixelKey::kColumnStep) << kRowShift;
  }

  static HS_DEVICE_INLINE std::uint32_t indexOf(std::uint32_t link) { return link % kRowStep / sizeof(Pixel); }

  HS_DEVICE_INLINE const Pixel& at(std::uint32_t link) const {
    return *reinterpret_cast<const Pixel*>(reinterpret_cast<const std::byte*>(pixels_) + link % kRowStep);
  }

  Pixel* pixels_;
  std::uint32_t* parents_;
  std::uint32_t* heads_;
};

/// For a unit of any size, where chains could grow without bound: a hash table from pixels to words.
template <class Kernel>
class PixelTable {
 public:
  /// `table` has room for four times `size`, and is aligned to 16 bytes.
  HS_DEVICE_INLINE PixelTable(const Pixel* pixels, std::uint32_t* parents, std::uint32_t* table, std::uint32_t size)
      : pixels_(pixels), parents_(parents), table_(table), bits_(std::bit_width(2 * size)) {}

  HS_DEVICE_INLINE void clear() const {
    for (std::uint32_t i = threadIdx.x; i < (1U << bits_) / 4; i += Kernel::kThreads) {
      reinterpret_cast<uint4*>(table_)[i] = {kNoWord, kNoWord, kNoWord, kNoWord};
    }
  }

  HS_DEVICE_INLINE void insert(std::uint32_t i, std::uint32_t key) const {
    for (std::uint32_t place = home(key);; place = next(place)) {
      const std::uint32_t other = atomicCAS(&table_[place], kNoWord, i);
      if (other == kNoWord) return;
      if (pixels_[other].key != key) continue;
      atomicMin(&table_[place], i);
      return atomic::unite(parents_, i, other);
    }
  }

  HS_DEVICE_INLINE std::uint32_t firstWord(std::uint32_t key) const { return find(key, key != 0); }

  /// A diagonal neighbour matters only if no direct neighbour already leads to it.
  HS_DEVICE_INLINE void join(std::uint32_t i, std::uint32_t key) const {
    const std::uint32_t left = find(key - PixelKey::kColumnStep, key != 0);
    const std::uint32_t below = find(key - 1, key != 0);
    const bool open = key != 0 && left == kNoWord;
    // At least one of each two is kNoWord, which is the largest number.
    const std::uint32_t upper = min(left, find(key - PixelKey::kColumnStep + 1, open));
    const std::uint32_t lower = min(below, find(key - PixelKey::kColumnStep - 1, open && below == kNoWord));
    if (min(upper, lower) != kNoWord) atomic::unite(parents_, i, min(upper, lower));
    __syncwarp();
    if (max(upper, lower) != kNoWord) atomic::unite(parents_, i, max(upper, lower));
  }

 private:
  static constexpr std::uint32_t kNoWord = ~0U;

  HS_DEVICE_INLINE std::uint32_t home(std::uint32_t key) const { return key * 0x9e3779b1U >> (32 - bits_); }
  HS_DEVICE_INLINE std::uint32_t next(std::uint32_t place) const { return (place + 1) & ((1U << bits_) - 1); }

  /// The word with this pixel, for the lanes that want to know.
  HS_DEVICE_INLINE std::uint32_t find(std::uint32_t key, bool wanted) const {
    std::uint32_t place = home(key);
    std::uint32_t other = wanted ? table_[place] : kNoWord;
    while (other != kNoWord && pixels_[other].key != key) other = table_[place = next(place)];
    __syncwarp();
    return other;
  }

  const Pixel* pixels_;
  std::uint32_t* parents_;
  std::uint32_t* table_;
  unsigned bits_;
};

}  // namespace hitstream::pixel
