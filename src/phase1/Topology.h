#pragma once

// The fixed shape of the CMS Phase-1 pixel detector.

#include <cstdint>

#include "hitstream/kernel/Portable.h"

namespace hitstream::pixel {

inline constexpr unsigned kModules = 1856;
/// Four barrel layers, three disks at positive z, three at negative z.
inline constexpr unsigned kLayers = 10;
inline constexpr unsigned kBarrelLayers = 4;
/// Module indices below these are in barrel layer 1, and in the barrel.
inline constexpr unsigned kLayer1Modules = 96;
inline constexpr unsigned kBarrelModules = 1184;

inline constexpr unsigned kRocRows = 80;
inline constexpr unsigned kRocColumns = 52;
inline constexpr unsigned kRocsPerSide = 8;
inline constexpr unsigned kRocsPerModule = 2 * kRocsPerSide;
inline constexpr unsigned kRows = 2 * kRocRows;
inline constexpr unsigned kColumns = kRocsPerSide * kRocColumns;

/// The axis of local x. Pixels beside the boundary between two ROCs are big: two pitches wide.
struct RowAxis {
  static constexpr unsigned kLast = kRows - 1;
  /// The local origin, in pitches from the corner of the sensor.
  static constexpr int kCentre = 81;
  /// The lower edge of a pixel, in pitches from the corner of the sensor.
  static HS_INLINE int edge(unsigned row) {
    return static_cast<int>(row) + (row >= kRocRows ? 1 : 0) + (row > kRocRows ? 1 : 0);
  }
};

/// The axis of local y.
struct ColumnAxis {
  static constexpr unsigned kLast = kColumns - 1;
  static constexpr int kCentre = 216;
  static HS_INLINE int edge(unsigned column) {
    return static_cast<int>(column + 2 * (column / kRocColumns)) + (column % kRocColumns != 0 ? 1 : 0);
  }
};

/// The fields of a CMS detector id that decide how a module is read out.
struct DetectorId {
  std::uint32_t bits;

  HS_INLINE bool isBarrel() const { return (bits >> 25 & 7) == 1; }
  HS_INLINE bool isLayer1() const { return isBarrel() && (bits >> 20 & 15) == 1; }
  /// Whether ROC 0 sits at the last row and first column, rather than the first row and last column.
  HS_INLINE bool isFlipped() const { return isLayer1() || (isBarrel() && (bits >> 2 & 1023) >= 5); }
};

/// Where the pixels of one ROC lie in their module: row = firstRow + rowStep * r, and likewise for the column.
struct RocPlacement {
  int firstRow;
  int rowStep;
  int firstColumn;
  int columnStep;
};

/// `position` is that of the ROC in its module, from 0 to 15.
HS_INLINE RocPlacement placeRoc(DetectorId id, unsigned position) {
  const auto place = static_cast<int>(position % kRocsPerSide);
  if (id.isFlipped() == (position < kRocsPerSide)) return {kRows - 1, -1, int{kRocColumns} * place, 1};
  return {0, 1, int{kRocColumns} * (int{kRocsPerSide} - place) - 1, -1};
}

}  // namespace hitstream::pixel
