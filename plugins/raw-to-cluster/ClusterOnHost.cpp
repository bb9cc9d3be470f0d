#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "UnpackOnHost.h"
#include "hitstream/kernel/Scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ClusterOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hitstream/kernel/Lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {
namespace {

using namespace hitstream::HWY_NAMESPACE;

/// The pixels of a few modules, as a forest with one tree for each cluster. They are numbered as they are added.
class PixelForest {
 public:
  void beginEvent() {
    map_.assign(std::size_t{kColumns + 1} * kStride, 0);
    firstMark_ = 1;
    size_ = 0;
  }

  std::uint32_t size() const { return size_; }
  const std::uint32_t* positions() const { return positions_.data(); }

  HWY_INLINE void add(const ModuleRuns& runs, unsigned module, const Digi* digis) {
    const std::uint32_t first = size_;
    runs.forEach(module, [&](std::uint32_t begin, std::uint32_t end) { mark(digis, begin, end); });
    findParents(first);
  }

  /// Takes the charge from all but the first word of each pixel, among those of one module from `first` on.
  void silenceRepeats(std::uint32_t first, Digi* digis) {
    std::int32_t* map = origin();
    // The map has the last word of each pixel. Going backwards, it comes to have the first.
    for (std::uint32_t i = size_; i-- > first;) {
      const auto later = static_cast<std::uint32_t>(map[cells_[i]] - firstMark_);
      if (later == i) continue;
      digis[positions_[later]].charge = 0;
      map[cells_[i]] = firstMark_ + static_cast<std::int32_t>(i);
    }
  }

  /// The root of each pixel's tree.
  HWY_INLINE const std::int32_t* roots() {
    const Ints d;
    std::int32_t* parents = parents_.data();
    const std::int32_t* bridges = bridges_.data();
    const std::size_t size = size_;
    hn::StoreU(hn::Iota(d, static_cast<std::int32_t>(size)), d, parents + size);
    hn::StoreU(hn::Set(d, kNoBridge), d, &bridges_[size]);
    for (std::size_t i = 0; i < size; i += kLanes) {
      for (auto bits = bitsOf(d, hn::LoadU(d, bridges + i) != hn::Set(d, kNoBridge)); bits != 0; bits &= bits - 1) {
        const auto pixel = static_cast<std::int32_t>(i + math::lowestBit(bits));
        const std::int32_t root = rootOf(bridges[pixel]);
        parents[rootOf(pixel)] = root;
      }
    }
    // Each pass at least halves the depth of every tree.
    for (bool moved = true; moved;) {
      auto changes = hn::Zero(d);
      for (std::size_t i = 0; i < size; i += kLanes) {
        const auto parent = hn::LoadU(d, parents + i);
        const auto above = hn::GatherIndex(d, parents, parent);
        hn::StoreU(above, d, parents + i);
        changes = hn::Or(changes, hn::Xor(parent, above));
      }
      moved = !hn::AllTrue(d, changes == hn::Zero(d));
    }
    return parents;
  }

  void clear() {
    firstMark_ += static_cast<std::int32_t>(size_);
    size_ = 0;
  }

 private:
  /// The map has an empty column before the first, and an empty row on each side.
  static constexpr std::int32_t kStride = kRows + 2;
  static constexpr std::int32_t kNoBridge = -1;

  std::int32_t* origin() { return &map_[kStride + 1]; }

  HWY_INLINE void mark(const Digi* digis, std::uint32_t begin, std::uint32_t end) {
    const std::size_t room = std::size_t{size_} + (end - begin) + kLanes;
    if (cells_.size() < room) {
      for (auto* column : {&cells_, &parents_, &bridges_}) column->resize(2 * room);
      positions_.resize(2 * room);
    }
    std::int32_t* map = origin();
    std::int32_t* cells = &cells_[size_];
    std::uint32_t* positions = &positions_[size_];
    const std::int32_t firstMark = firstMark_ + static_cast<std::int32_t>(size_);
    for (std::size_t i = 0; i < end - begin; ++i) {
      const std::int32_t cell = digis[begin + i].column * kStride + digis[begin + i].row;
      map[cell] = firstMark + static_cast<std::int32_t>(i);
      cells[i] = cell;
      positions[i] = begin + static_cast<std::uint32_t>(i);
    }
    size_ += end - begin;
  }

  /// Points each pixel at a neighbour in the column before or the row below. Those neighbours touch each other, and so
  /// share a tree, unless the one straight beside it is missing: the pixel is then a bridge between two of them.
  HWY_INLINE void findParents(std::uint32_t first) {
    const Ints d;
    const std::int32_t* map = origin();
    const std::int32_t* cells = cells_.data();
    std::int32_t* parents = parents_.data();
    std::int32_t* bridges = bridges_.data();
    const auto firstMark = hn::Set(d, firstMark_);
    const auto lastStale = hn::Set(d, static_cast<std::int32_t>(first) - 1);
    auto own = hn::Iota(d, static_cast<std::int32_t>(first));
    for (std::size_t i = first, size = size_; i < size; i += kLanes, own += hn::Set(d, kLanes)) {
      const auto cell = hn::LoadU(d, cells + i);
      const auto twin = hn::GatherIndex(d, map, cell) - firstMark;
      const auto beside = hn::GatherIndex(d, map - kStride, cell) - firstMark;
      const auto upper = hn::GatherIndex(d, map - kStride + 1, cell) - firstMark;
      const auto lower =
          hn::Max(hn::GatherIndex(d, map - kStride - 1, cell), hn::GatherIndex(d, map - 1, cell)) - firstMark;
      // A pixel that occurs several times is on the map once, as `twin`, which is its own number otherwise.
      auto parent = hn::IfThenElse(upper > lastStale, upper, twin);
      parent = hn::IfThenElse(lower > lastStale, lower, parent);
      hn::StoreU(hn::IfThenElse(beside > lastStale, beside, parent), d, parents + i);
      const auto bridging = hn::AndNot(beside > lastStale, hn::Min(lower, upper) > lastStale);
      hn::StoreU(hn::IfThenElse(bridging, upper, hn::Set(d, kNoBridge)), d, bridges + i);
    }
  }

  HWY_INLINE std::int32_t rootOf(std::int32_t pixel) {
    while (parents_[pixel] != pixel) pixel = parents_[pixel] = parents_[parents_[pixel]];
    return pixel;
  }

  /// The sensor. A pixel's mark is its number plus firstMark_, so the marks of earlier modules need not be wiped.
  std::vector<std::int32_t> map_;
  std::int32_t firstMark_ = 0;
  std::uint32_t size_ = 0;
  // For each pixel: its place on the map and in the word list, its parent, and a pixel whose tree it must join too.
  std::vector<std::int32_t> cells_;
  std::vector<std::uint32_t> positions_;
  std::vector<std::int32_t> parents_;
  std::vector<std::int32_t> bridges_;
};

/// The four sides of a cluster, which starts as zeros.
class alignas(32) Outline {
 public:
  HWY_INLINE void add(const Digi& digi) {
    using Fields = std::uint16_t __attribute__((vector_size(sizeof(Digi))));
    const Four fields = __builtin_convertvector(math::bitCast<Fields>(digi), Four);
    const Four reach = __builtin_shufflevector(fields, fields, 1, 1, 2, 2) ^ Four { kMirror, 0, kMirror, 0 };
    const Four charge = __builtin_shufflevector(fields, fields, 3, 3, 3, 3);
    charges_ = (charges_ & ~Sums(reach > reach_)) + Sums(charge & ~(reach < reach_));
    reach_ = reach > reach_ ? reach : reach_;
  }

  HWY_INLINE void describe(Cluster& cluster, std::uint16_t module, std::uint32_t charge,
                           std::uint32_t firstDigi) const {
    cluster.module = module;
    cluster.firstRow = static_cast<std::uint8_t>(reach_[0] ^ kMirror);
    cluster.lastRow = static_cast<std::uint8_t>(reach_[1]);
    cluster.firstColumn = static_cast<std::uint16_t>(reach_[2] ^ kMirror);
    cluster.lastColumn = static_cast<std::uint16_t>(reach_[3]);
    cluster.charge = charge;
    cluster.firstDigi = firstDigi;
    cluster.firstRowCharge = charges_[0];
    cluster.lastRowCharge = charges_[1];
    cluster.firstColumnCharge = charges_[2];
    cluster.lastColumnCharge = charges_[3];
  }

 private:
  using Four = std::int32_t __attribute__((vector_size(16)));
  using Sums = std::uint32_t __attribute__((vector_size(16)));
  /// Turns the lowest index into the highest.
  static constexpr std::int32_t kMirror = 0xffff;

  /// The first and last row and column, and the charge in each.
  Four reach_;
  Sums charges_;
};

class Clusterer {
 public:
  void run(const KernelContext& context, const ClusterOnHost& kernel, const ModuleRuns& runs) {
    const Clusters& clusters = kernel.clusters;
    ClusterCounts counts{0, kernel.unpacking.digis.digis.size(), 0};
    std::ranges::fill(clusters.moduleStart, 0);
    forest_.beginEvent();
    for (unsigned module = 0; module < kModules; ++module) {
      if (!runs.has(module)) continue;
      ++counts.modules;
      const std::uint32_t first = forest_.size();
      forest_.add(runs, module, kernel.unpacking.digis.digis.data());
      if (kernel.unpacking.unpacker.countOnce) forest_.silenceRepeats(first, kernel.unpacking.digis.digis.data());
      if (forest_.size() >= kPixelsAtOnce) counts.clusters = harvest(kernel, counts.clusters);
    }
    if (forest_.size() != 0) counts.clusters = harvest(kernel, counts.clusters);
    if (counts.clusters > kernel.clusterRoom.size) return context.overflow(kernel.clusterRoom, counts.clusters);
    // Modules without a digi have been passed over.
    std::partial_sum(clusters.moduleStart.begin(), clusters.moduleStart.end(), clusters.moduleStart.begin(),
                     [](std::uint32_t a, std::uint32_t b) { return std::max(a, b); });
    clusters.clusters.resize(counts.clusters);
    clusters.counts[0] = counts;
  }

 private:
  /// Few enough for the nearest cache, and so many that the end of a loop is rare.
  static constexpr std::uint32_t kPixelsAtOnce = 384;

  /// Sums up each tree at its root, and lists the first pixels of the trees. Returns their number.
  HWY_INLINE std::size_t sumTrees(const Digi* digis, const std::int32_t* roots) {
    const std::uint32_t size = forest_.size();
    if (outlines_.size() < size) {
      for (auto* column : {&firstPixels_, &leaders_, &charges_}) column->resize(size);
      outlines_.resize(size);
    }
    const std::uint32_t* positions = forest_.positions();
#pragma GCC unroll 4
    for (std::uint32_t i = size; i-- > 0;) firstPixels_[roots[i]] = i;
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < size; ++i) {
      const Digi& digi = digis[positions[i]];
      const std::int32_t root = roots[i];
      outlines_[root].add(digi);
      charges_[root] += digi.charge;
      leaders_[count] = i;
      count += firstPixels_[root] == i ? 1 : 0;
    }
    return count;
  }

  /// Appends the clusters of the forest to the `kept` ones so far, and clears it. Returns the new number.
  HWY_NOINLINE std::uint32_t harvest(const ClusterOnHost& kernel, std::uint32_t kept) {
    const Digi* digis = kernel.unpacking.digis.digis.data();
    const std::int32_t* roots = forest_.roots();
    const std::size_t count = sumTrees(digis, roots);

    const Calibration calibration = kernel.unpacking.unpacker.calibration;
    const Clusters clusters = kernel.clusters;
    const std::uint32_t room = kernel.clusterRoom.size;
    const std::uint32_t* positions = forest_.positions();
    Outline* outlines = outlines_.data();
    std::uint32_t* charges = charges_.data();
    for (const std::uint32_t pixel : std::span(leaders_.data(), count)) {
      const std::int32_t root = roots[pixel];
      const std::uint32_t position = positions[pixel];
      const std::uint16_t module = digis[position].module;
      const std::uint32_t charge = std::exchange(charges[root], 0);
      if (kept < room) outlines[root].describe(clusters.clusters[kept], module, charge, position);
      outlines[root] = {};
      kept += calibration.keeps(module, charge) ? 1 : 0;
      clusters.moduleStart[module + 1] = kept;
    }
    forest_.clear();
    return kept;
  }

  PixelForest forest_;
  std::vector<std::uint32_t> leaders_;
  // These have a meaning at the roots. The sums are zeros between two harvests.
  std::vector<std::uint32_t> firstPixels_;
  std::vector<std::uint32_t> charges_;
  std::vector<Outline> outlines_;
};

void findClusters(const KernelContext& context, const ClusterOnHost& kernel, const ModuleRuns& runs) {
  threadScratch<Clusterer>().run(context, kernel, runs);
}

}  // namespace
}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel {

HWY_EXPORT(findClusters);

void ClusterOnHost::onHost(const KernelContext& context) const {
  auto& runs = threadScratch<ModuleRuns>();
  unpackOnHost(context, unpacking, runs);
  HWY_DYNAMIC_DISPATCH(findClusters)(context, *this, runs);
}

}  // namespace hitstream::pixel
#endif
