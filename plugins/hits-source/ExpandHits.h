#pragma once

#include "hitstream/kernel/Kernel.h"
#include "hitstream/tracker/Hits.h"
#include "hitstream/tracker/Vector3.h"

namespace hitstream::pixel {

/// Makes hits of bare points, so that 12 bytes of each cross the link in place of 44.
struct ExpandHits {
  static constexpr const char* kName = "ExpandHits";
  static constexpr unsigned kThreads = 256;
  static constexpr unsigned kBlocks = 64;

  Span<const Vector3> points;
  Hits hits;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  HS_INLINE void expand(std::uint32_t hit) const {
    const Vector3 point = points[hit];
    hits.positions[hit] = hitPosition(point.x, point.y, point.z);
    hits.shapes[hit] = {0, integerAzimuth(point.x, point.y), 0, 0};
    hits.locals[hit] = {};
    hits.charges[hit] = 0;
  }
};

}  // namespace hitstream::pixel
