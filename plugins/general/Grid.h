#pragma once

// An event's hits, sorted into cells of azimuth and height on each layer. A hit's place is its index here, and its
// number that in Hits. The order within a cell differs from run to run on a GPU, so ties are broken by numbers.

#include <cstdint>

#include "hitstream/kernel/Atomic.h"
#include "hitstream/tracker/Hits.h"
#include "hitstream/tracker/Shortcuts.h"
#include "hitstream/tracker/TrackHits.h"
#include "model/Filter.h"
#include "model/Origins.h"
#include "model/Window.h"

namespace hitstream::pixel::general {

struct alignas(16) Traits {
  float r;
  float variancePhi;
  float varianceAlong;
  std::uint32_t zoneAndNumber;

  HS_INLINE std::uint32_t number() const { return zoneAndNumber & kMaxHits; }
  /// Its place in Plan::zones.
  HS_INLINE std::uint32_t zone() const { return zoneAndNumber >> kHitBits; }
  HS_INLINE std::uint32_t layer() const { return zone() >> kZoneBits; }
};

static_assert(Detector::kMaxLayers * kZones <= 1U << (32 - kHitBits));

/// The cells of a layer: rows of equal azimuth, each cut by height. Their number follows that of its hits.
struct alignas(16) Sheet {
  static constexpr std::uint32_t kCellsPerHit = 4;
  static constexpr std::uint32_t kSpareCells = 16;

  std::uint32_t firstCell;
  std::uint32_t rows;
  std::uint32_t columns;
  std::uint32_t padding = 0;
};

/// The cells that cover a window.
struct Patch {
  /// It may lie beyond the sheet, and is then taken round.
  std::int32_t firstRow;
  std::int32_t rows;
  std::int32_t firstColumn;
  std::int32_t endColumn;
};

struct Range {
  std::uint32_t begin;
  std::uint32_t end;
};

/// A patch of a layer.
struct Area {
  Sheet sheet;
  Patch patch;
};

/// A row of a patch with more hits than this is left out, which bounds the work of any event.
inline constexpr std::uint32_t kMostInRow = 200;

HS_INLINE std::int32_t rowOf(float turns, float rows) {
  return static_cast<std::int32_t>((2 + clamp(turns, -2, 2)) * rows);
}

HS_INLINE Patch patchOf(const Window& window, const Surface& surface, const Sheet& sheet) {
  const auto rows = static_cast<float>(static_cast<std::int32_t>(sheet.rows));
  const auto columns = static_cast<float>(static_cast<std::int32_t>(sheet.columns));
  const std::int32_t first = rowOf(window.lowestTurn, rows);
  const std::int32_t left = surface.partOf(window.lowestSlope, columns);
  return {first, math::min(static_cast<std::int32_t>(sheet.rows), rowOf(window.highestTurn, rows) + 1 - first), left,
          math::max(left, surface.partOf(window.highestSlope, columns) + 1)};
}

struct Grid {
  Plan::View plan;
  /// The number of hits.
  const std::uint32_t* count;
  Span<Sheet> sheets;
  /// The place of the first hit of each cell, and after each layer's the end of its last.
  Span<std::uint32_t> cellStart;
  Span<Spot> spots;
  Span<Traits> traits;
  Span<std::uint32_t> placeOfNumber;
  /// The unused hits of each zone.
  Span<std::uint32_t> unused;
  Origins origins;
  Span<Shortcuts> shortcuts;

  HS_INLINE std::uint32_t size() const { return *detail::inGlobalMemory(count); }

  /// A crowded row is counted, unless it is being read `again`.
  HS_INLINE Range rangeOf(const Sheet& sheet, const Patch& patch, std::int32_t row, bool again = false) const {
    const std::uint32_t first = sheet.firstCell + ((patch.firstRow + row) & (sheet.rows - 1)) * sheet.columns;
    const Range range{cellStart[first + patch.firstColumn], cellStart[first + patch.endColumn]};
    if (range.end <= range.begin + kMostInRow) return range;
    if (!again) atomic::add(shortcuts[0].crowdedWindows, 1U);
    return {range.begin, range.begin};
  }

  HS_INLINE Area areaOf(std::uint32_t layer, const Window& window) const {
    const Sheet sheet = sheets[layer];
    return {sheet, patchOf(window, plan.surfaces[layer], sheet)};
  }

  HS_INLINE Point pointAt(std::uint32_t place) const {
    const Spot spot = spots[place];
    const Traits own = traits[place];
    const Zone zone = plan.zones[own.zone()];
    const Surface& surface = plan.surfaces[own.layer()];
    return {spot.x,
            spot.y,
            spot.z,
            own.r,
            own.variancePhi,
            own.varianceAlong,
            zone.bend,
            surface.scattering,
            surface.disc,
            square(own.r) * zone.area / (0.1F + static_cast<float>(static_cast<std::int32_t>(unused[own.zone()]))),
            spot.size,
            surface.depthInPixels};
  }
};

}  // namespace hitstream::pixel::general
