#pragma once

#include <cstdint>

#include "hitstream/base/Table.h"
#include "hitstream/kernel/Math.h"
#include "hitstream/kernel/Views.h"

namespace hitstream::pixel {

/// Hit numbers fit in this many bits.
inline constexpr unsigned kHitBits = 20;
inline constexpr std::uint32_t kMaxHits = (1U << kHitBits) - 1;

/// In cm, relative to the beam spot.
struct alignas(16) HitPosition {
  float x;
  float y;
  float z;
  float r;
};

HS_INLINE HitPosition hitPosition(float x, float y, float z) { return {x, y, z, math::sqrt(x * x + y * y)}; }

struct alignas(8) HitShape {
  std::uint16_t module;
  std::int16_t phi;  ///< see integerAzimuth()
  /// In eighths of a pitch; negative if the cluster touches the edge of the sensor on that axis.
  std::int16_t sizeX;
  std::int16_t sizeY;
};

/// In the frame of the module, in cm and cm^2.
struct alignas(16) HitLocal {
  float x;
  float y;
  float varianceX;
  float varianceY;
};

/// Hits, ordered by module. The four lists have the same length.
struct Hits {
  List<HitPosition> positions;
  List<HitShape> shapes;
  List<HitLocal> locals;
  List<std::uint32_t> charges;
  /// The first hit of each layer, then their number.
  Span<std::uint32_t> layerStart;
  /// Tells this collection from others of the event, also after a download; see Lineage.h.
  const void* id = nullptr;

  HS_INLINE std::uint32_t size() const { return positions.size(); }
  HS_INLINE std::uint32_t capacity() const { return positions.capacity(); }

  static void columns(Columns<Hits>& columns);

  template <class F>
  void visit(F&& f) {
    f(positions);
    f(shapes);
    f(locals);
    f(charges);
    f(layerStart);
  }
};

/// Units of the integer azimuth in a full turn.
inline constexpr int kAzimuthTurn = 65536;

/// The azimuth in units of pi/32768, by the polynomial that the cuts of CMS were tuned with.
HS_INLINE std::int16_t integerAzimuth(float x, float y) {
  const float sum = math::abs(x) + math::abs(y);
  float t = sum > 0 ? (math::abs(x) - math::abs(y)) / sum : 0.F;
  if (x < 0) t = -t;
  const float h = t * t;
  const float p =
      t * (-10422.177734375F + h * (3349.97412109375F + h * (-1525.589599609375F + h * 406.64190673828125F)));
  const int phi = math::truncate(p) + (x >= 0 ? kAzimuthTurn / 8 : 3 * kAzimuthTurn / 8);
  return static_cast<std::int16_t>(y < 0 ? -phi : phi);
}

}  // namespace hitstream::pixel
