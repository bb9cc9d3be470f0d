#pragma once

#include <cstdint>

#include "hitstream/kernel/Math.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/Hits.h"

namespace hitstream::pixel {

/// Keeps a triplet only if it points at a gap between the modules of the barrel layer that it lacks.
struct GapTest {
  bool enabled;
  Span<const Ladder> ladders;
  float positiveDiskZ;
  float negativeDiskZ;
  Vector3 beam;

  /// `fromLayer1` says that the triplet starts on one of the first three pairs, and so lacks layer 4.
  HS_INLINE bool passes(const Hits& hits, std::uint32_t firstHit, std::uint32_t lastHit, bool fromLayer1) const {
    constexpr int kLayer1Ladders = 12;
    constexpr int kLayer4Ladders = 64;
    constexpr int kFirstLayer4Ladder = 84;
    constexpr int kFullTurn = kAzimuthTurn - 1;
    constexpr float kModuleLength = 6.7F;  // cm
    constexpr float kLayer1Margin = 0.4F;
    constexpr float kLayer4Margin = 0.2F;

    int phi = hits.shapes[fromLayer1 ? lastHit : firstHit].phi;
    if (phi < 0) phi += kFullTurn;
    const int count = fromLayer1 ? kLayer4Ladders : kLayer1Ladders;
    const Ladder ladder = ladders[(fromLayer1 ? kFirstLayer4Ladder : 0) + count * phi / kFullTurn % count];
    const float radius = hitPosition(ladder.centre.x - beam.x, ladder.centre.y - beam.y, 0).r;
    const HitPosition first = hits.positions[firstHit];
    const HitPosition last = hits.positions[lastHit];
    const float z = first.z + (radius - first.r) * (last.z - first.z) / (last.r - first.r);

    const float along = math::abs(z - (ladder.centre.z - beam.z));
    const float inModule = along - kModuleLength * static_cast<float>(math::truncate(along / kModuleLength));
    const float margin = fromLayer1 ? kLayer4Margin : kLayer1Margin;
    if (inModule < margin || inModule > kModuleLength - margin) return true;
    return fromLayer1 && ((z > ladder.highestZ - beam.z && z < positiveDiskZ - beam.z) ||
                          (z < ladder.lowestZ - beam.z && z > negativeDiskZ - beam.z));
  }
};

}  // namespace hitstream::pixel
