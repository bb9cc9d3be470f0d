#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "Kernels.h"
#include "kernel/Scratch.h"

namespace hitstream::pixel {
namespace {

/// The words of each module, as a chain of stretches of the word list. A stretch may include words without a digi.
class ModuleRuns {
 public:
  void clear() {
    runs_.clear();
    first_.fill(kNone);
  }

  /// Ends the last run, and starts one for `module`.
  void start(unsigned module, std::uint32_t position) {
    end(position);
    const auto index = static_cast<std::uint32_t>(runs_.size());
    (first_[module] == kNone ? first_[module] : runs_[last_[module]].next) = index;
    last_[module] = index;
    runs_.push_back({position, position, kNone});
  }

  void end(std::uint32_t position) {
    if (!runs_.empty()) runs_.back().end = position;
  }

  template <class F>
  void forEach(unsigned module, F f) const {
    for (std::uint32_t run = first_[module]; run != kNone; run = runs_[run].next) f(runs_[run].begin, runs_[run].end);
  }

 private:
  static constexpr std::uint32_t kNone = ~0U;
  struct Run {
    std::uint32_t begin;
    std::uint32_t end;
    std::uint32_t next;
  };

  std::vector<Run> runs_;
  std::array<std::uint32_t, kModules> first_{};
  std::array<std::uint32_t, kModules> last_{};
};

/// Finds the clusters of one module at a time, by labelling a map of the sensor.
class SensorMap {
 public:
  SensorMap() : map_(std::size_t{kColumns + 2} * kStride), labels_(kMaxLabels + 2) {}

  /// Gives each digi the label of a neighbour, or a new one.
  void add(const Digi* digis, std::uint32_t begin, std::uint32_t end) {
    if (pixels_.size() < count_ + (end - begin)) pixels_.resize(2 * (count_ + (end - begin)));
    Pixel* pixel = &pixels_[count_];
    unsigned last = lastLabel_;
    for (std::uint32_t position = begin; position < end; ++position) {
      const Digi digi = digis[position];
      if (!digi.valid()) continue;
      std::uint16_t* centre = &cell(digi.row, digi.column);
      unsigned highest = 0;
      unsigned lowestLessOne = ~0U;
      HS_UNROLL
      for (const int step : kAround) {
        highest = std::max<unsigned>(highest, centre[step]);
        lowestLessOne = std::min(lowestLessOne, centre[step] - 1U);
      }
      if (lowestLessOne + 1 != highest) joinAround(centre, highest);

      // The next label is prepared whether it is needed or not, since that cannot be predicted.
      labels_[last + 1] = {static_cast<std::uint16_t>(last + 1), 0, position};
      const unsigned isNew = highest == 0 ? 1 : 0;
      last += isNew;
      *centre = static_cast<std::uint16_t>(highest | (last & (0U - isNew)));
      *pixel++ = {*centre, digi.row, digi.column, digi.charge};
    }
    count_ = static_cast<std::size_t>(pixel - pixels_.data());
    lastLabel_ = last;
  }

  /// The clusters of the digis added so far, by first digi. It clears the map.
  std::span<const Cluster> finish(std::uint16_t module) {
    if (clusters_.size() < lastLabel_) clusters_.resize(lastLabel_);
    std::uint16_t count = 0;
    for (unsigned i = 1; i <= lastLabel_; ++i) {
      Label& label = labels_[i];
      if (label.parent != i) {
        label.cluster = labels_[label.parent].cluster;
        continue;
      }
      label.cluster = count;
      clusters_[count++] = {module, RowAxis::kLast, 0, ColumnAxis::kLast, 0, 0, label.firstDigi, 0, 0, 0, 0};
    }
    const std::span pixels(pixels_.data(), count_);
    for (Pixel& pixel : pixels) {
      cell(pixel.row, pixel.column) = 0;
      pixel.label = labels_[pixel.label].cluster;
      widen(clusters_[pixel.label], pixel);
    }
    for (const Pixel& pixel : pixels) addEdgeCharges(clusters_[pixel.label], pixel);
    count_ = lastLabel_ = 0;
    return {clusters_.data(), count};
  }

 private:
  /// The map has a border of empty cells.
  static constexpr int kStride = kRows + 2;
  static constexpr std::array<int, 9> kAround{-kStride - 1, -kStride, -kStride + 1, -1, 0, 1,
                                              kStride - 1,  kStride,  kStride + 1};
  /// No two pixels that start a label touch.
  static constexpr unsigned kMaxLabels = kRows / 2 * (kColumns / 2);

  struct Pixel {
    std::uint16_t label;
    std::uint16_t row;
    std::uint16_t column;
    std::uint16_t charge;
  };
  struct Label {
    /// Never above the label itself.
    std::uint16_t parent;
    std::uint16_t cluster;
    std::uint32_t firstDigi;
  };

  std::uint16_t& cell(unsigned row, unsigned column) { return map_[(column + 1) * kStride + row + 1]; }

  unsigned rootOf(unsigned label) {
    while (labels_[label].parent != label) {
      labels_[label].parent = labels_[labels_[label].parent].parent;
      label = labels_[label].parent;
    }
    return label;
  }

  void joinAround(const std::uint16_t* centre, unsigned label) {
    for (const int step : kAround) {
      if (centre[step] == 0 || centre[step] == label) continue;
      const unsigned a = rootOf(label);
      const unsigned b = rootOf(centre[step]);
      labels_[std::max(a, b)].parent = static_cast<std::uint16_t>(std::min(a, b));
    }
  }

  static void widen(Cluster& cluster, Pixel pixel) {
    const auto row = static_cast<std::uint8_t>(pixel.row);
    cluster.firstRow = math::min(cluster.firstRow, row);
    cluster.lastRow = math::max(cluster.lastRow, row);
    cluster.firstColumn = math::min(cluster.firstColumn, pixel.column);
    cluster.lastColumn = math::max(cluster.lastColumn, pixel.column);
    cluster.charge += pixel.charge;
  }

  static void addEdgeCharges(Cluster& cluster, Pixel pixel) {
    const auto chargeIf = [&](bool condition) { return pixel.charge & (0U - static_cast<unsigned>(condition)); };
    cluster.firstRowCharge += chargeIf(pixel.row == cluster.firstRow);
    cluster.lastRowCharge += chargeIf(pixel.row == cluster.lastRow);
    cluster.firstColumnCharge += chargeIf(pixel.column == cluster.firstColumn);
    cluster.lastColumnCharge += chargeIf(pixel.column == cluster.lastColumn);
  }

  std::vector<std::uint16_t> map_;
  std::vector<Label> labels_;
  std::vector<Pixel> pixels_;
  std::vector<Cluster> clusters_;
  std::size_t count_ = 0;
  unsigned lastLabel_ = 0;
};

void unpack(const KernelContext& context, const Unpacking& unpacking, ModuleRuns& runs) {
  const Unpacker unpacker = unpacking.unpacker;
  Digi* digis = unpacking.digis.digis.data();
  unsigned module = Digi::kNoModule;
  std::uint32_t begin = 0;
  runs.clear();
  for (const Payload payload : unpacking.payloads) {
    // The gains are too many for the near caches, so they are fetched a pass ahead.
    for (std::uint32_t position = begin; position < payload.end; ++position) {
      Digi digi;
      if (unpacker.locate({unpacking.words[position]}, payload.fedIndex, digi)) {
        __builtin_prefetch(&unpacker.codesOf(digi));
        if (digi.module != module) runs.start(module = digi.module, position);
      } else {
        unpacking.noteError(context, payload.fedIndex, position);
      }
      digis[position] = digi;
    }
    for (std::uint32_t position = begin; position < payload.end; ++position) {
      if (digis[position].valid()) digis[position] = unpacker.calibrate(digis[position]);
    }
    begin = payload.end;
  }
  runs.end(begin);
}

}  // namespace

void ClusterOnHost::onHost(const KernelContext& context) const {
  auto& runs = threadScratch<ModuleRuns>();
  auto& sensor = threadScratch<SensorMap>();
  unpack(context, unpacking, runs);

  const Calibration calibration = unpacking.unpacker.calibration;
  ClusterCounts counts{0, unpacking.words.size(), 0};
  for (std::uint16_t module = 0; module < kModules; ++module) {
    clusters.moduleStart[module] = counts.clusters;
    runs.forEach(module,
                 [&](std::uint32_t begin, std::uint32_t end) { sensor.add(unpacking.digis.digis.data(), begin, end); });
    const auto found = sensor.finish(module);
    counts.modules += found.empty() ? 0 : 1;
    for (const Cluster& cluster : found) {
      if (counts.clusters < clusterRoom.size) clusters.clusters[counts.clusters] = cluster;
      counts.clusters += calibration.keeps(module, cluster.charge) ? 1 : 0;
    }
  }
  if (counts.clusters > clusterRoom.size) {
    context.overflow(clusterRoom, counts.clusters);
    return;
  }
  clusters.moduleStart[kModules] = counts.clusters;
  clusters.clusters.resize(counts.clusters);
  clusters.counts[0] = counts;
}

}  // namespace hitstream::pixel
