#pragma once

#include <cstdint>

#include "hitstream/kernel/Math.h"
#include "hitstream/kernel/Views.h"

namespace hitstream::pixel {

/// Where the detector gives no hits in one event. Each layer is cut into cells, and a cell is dead if a dead sensor
/// touches it, as seen from the beam spot. Without layers nothing is dead.
struct DeadRegions {
  static constexpr unsigned kSectors = 128;
  static constexpr unsigned kRings = 64;
  static constexpr unsigned kWordBits = 32;
  static constexpr unsigned kWordsPerSector = kRings / kWordBits;
  static constexpr unsigned kWordsPerLayer = kSectors * kWordsPerSector;

  /// Of a layer: z on a cylinder and r on a disc, in cm from the beam spot.
  struct alignas(8) Extent {
    float low;
    float ringsPerCm;

    HS_INLINE unsigned ringOf(float along) const {
      const float ring = (along - low) * ringsPerCm;
      return static_cast<unsigned>(math::truncate(ring > 0 ? math::min(ring, kRings - 1.F) : 0.F));
    }
  };

  /// In the order of Hits::layerStart.
  Span<const Extent> extents{};
  /// One bit for each cell.
  Span<const std::uint32_t> cells{};

  /// `turns` is the azimuth over 2 pi, and at least -2.
  static HS_INLINE unsigned sectorOf(float turns) {
    return static_cast<unsigned>(math::truncate((turns + 2) * kSectors)) % kSectors;
  }

  static HS_INLINE unsigned wordOf(unsigned layer, unsigned sector, unsigned ring) {
    return layer * kWordsPerLayer + sector * kWordsPerSector + ring / kWordBits;
  }

  /// For a track that crosses the middle surface of a layer at this azimuth, and this z or r.
  HS_INLINE bool isDead(unsigned layer, float turns, float along) const {
    if (layer >= extents.size()) return false;
    const unsigned ring = extents[layer].ringOf(along);
    return (cells[wordOf(layer, sectorOf(turns), ring)] >> ring % kWordBits & 1) != 0;
  }
};

}  // namespace hitstream::pixel
