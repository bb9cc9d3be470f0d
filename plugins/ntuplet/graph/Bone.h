#pragma once

#include "hitstream/kernel/Scalar.h"
#include "hitstream/tracker/Hits.h"

namespace hitstream::pixel {

/// What the fishbone sees of a doublet: the way from its outer hit to its inner one.
struct Bone {
  float x, y, z;
  float length2;

  static HS_INLINE Bone between(const HitPosition& inner, const HitPosition& outer) {
    const float x = inner.x - outer.x;
    const float y = inner.y - outer.y;
    const float z = inner.z - outer.z;
    return {x, y, z, x * x + y * y + z * z};
  }

  /// `earlier` says whether this one comes first in doublet order.
  HS_INLINE bool alignedWith(const Bone& other, bool earlier, float minCos2) const {
    const float dot = x * other.x + y * other.y + z * other.z;
    return dot * dot >=
           (minCos2 * math::choose(earlier, length2, other.length2)) * math::choose(earlier, other.length2, length2);
  }
};

}  // namespace hitstream::pixel
