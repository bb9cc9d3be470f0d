#pragma once

#include "Grid.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream::pixel::general {

/// A cluster this many pixels wider than is usual has this many times its layer's variance added, for each further
/// pixel squared.
inline constexpr float kSpareWidth = 0.7F;
inline constexpr float kWideBlur = 15.F;

/// Fills the grid, and clears what the passes keep for each hit. A block takes a layer.
struct SortIntoGrid {
  static constexpr const char* kName = "SortIntoGrid";
  static constexpr unsigned kThreads = 256;

  Hits hits;
  Grid grid;
  Span<atomic::Key64> bestSeeds;
  Span<atomic::Key64> claims;
  /// It holds each hit's cell meanwhile, and is left as zeros.
  Span<std::uint32_t> trackOfNumber;

  static std::uint32_t cellsFor(std::uint32_t hits, std::uint32_t layers) {
    return Sheet::kCellsPerHit * hits + (Sheet::kSpareCells + 1) * layers;
  }

  /// The team also has startsInPlace(counts, size, first), an exclusive sum.
  template <class Team>
  HS_INLINE void sort(const Team& team, std::uint32_t layer) const {
    const Surface surface = grid.plan.surfaces[layer];
    const std::uint32_t first = hits.layerStart[surface.source];
    const std::uint32_t size = hits.layerStart[surface.source + 1] - first;
    Sheet sheet{Sheet::kCellsPerHit * first + (Sheet::kSpareCells + 1) * surface.source, 1, 1};
    while (2 * sheet.rows * sheet.columns <= Sheet::kCellsPerHit * size + Sheet::kSpareCells) {
      (sheet.columns <= 2 * sheet.rows ? sheet.columns : sheet.rows) *= 2;
    }
    if (team.leads()) grid.sheets[layer] = sheet;
    std::uint32_t* const starts = &grid.cellStart[sheet.firstCell];
    std::uint32_t* const unused = &grid.unused[layer * kZones];
    const std::uint32_t cells = sheet.rows * sheet.columns;
    team.forEach(cells + 1, [&](std::uint32_t cell) { starts[cell] = 0; });
    if (layer + 1 == grid.plan.surfaces.size()) {
      team.forEach(Origins::kCounters, [&](std::uint32_t i) { grid.origins.counts[i] = 0; });
    }
    team.forEach(kZones, [&](std::uint32_t zone) { unused[zone] = 0; });
    team.forEach(size, [&](std::uint32_t i) {
      const HitPosition at = hits.positions[first + i];
      const std::uint32_t row = rowOf(turnsOf(at.x, at.y), static_cast<float>(sheet.rows)) & (sheet.rows - 1);
      const std::uint32_t cell =
          row * sheet.columns + surface.partOf(at.z / radiusOf(at), static_cast<float>(sheet.columns));
      trackOfNumber[first + i] = cell;
      grid.placeOfNumber[first + i] = atomic::add(starts[cell], 1U);
    });
    team.startsInPlace(starts, cells + 1, first);
    team.forEach(size, [&](std::uint32_t i) {
      const std::uint32_t number = first + i;
      const std::uint32_t place = grid.placeOfNumber[number] += starts[trackOfNumber[number]];
      const HitPosition at = hits.positions[number];
      const HitLocal local = hits.locals[number];
      const std::uint32_t zone = surface.partOf(at.z / radiusOf(at), kZones);
      atomic::add(unused[zone], 1U);
      constexpr float kPixelsPerUnit = 0.125F;
      const float length = surface.depthInPixels > 0 ? kPixelsPerUnit * hits.shapes[number].sizeY : 0;
      const float width = surface.widthInPixels > 0 ? kPixelsPerUnit * math::abs(hits.shapes[number].sizeX) : 0;
      grid.spots[place] = {at.x, at.y, at.z, clusterSize(length, width, surface.widthInPixels)};
      // A cluster much wider than a track makes is that of two particles, or of a knocked-out electron.
      const float tooWide = math::max(0.F, width - surface.widthInPixels - kSpareWidth);
      const float ofWidth = kWideBlur * surface.variancePhi * square(tooWide);
      grid.traits[place] = {radiusOf(at), (local.varianceX > 0 ? local.varianceX : surface.variancePhi) + ofWidth,
                            (local.varianceY > 0 ? local.varianceY : surface.varianceAlong) + ofWidth,
                            (layer * kZones + zone) << kHitBits | number};
      trackOfNumber[number] = 0;
      claims[number] = 0;
      for (unsigned seed = 0; seed < kMostSeeds; ++seed) bestSeeds[number * kMostSeeds + seed] = 0;
    });
  }

  static HS_INLINE float radiusOf(const HitPosition& at) { return math::max(1e-3F, at.r); }

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel::general
