#pragma once

#include <cstdint>

#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Scalar.h"
#include "topology/LayerPairs.h"

namespace hitstream::pixel {

/// Puts the paths in order without a sort. A bucket holds the starts of one pair and a range of inner hits, as a list.
/// The paths are counted for each bucket and for each group of buckets, and only the groups need a scan.
struct Buckets {
  static constexpr unsigned kPerGroup = 16;
  static constexpr unsigned kMaxGroupsPerShare = 4;
  static constexpr unsigned kMaxGroups = kMaxGroupsPerShare * kStartShares;

  struct alignas(16) Counts {
    std::uint32_t of[kPerGroup];
  };

  /// For each bucket, the head of its list.
  Span<std::uint32_t> firstStart;
  // For each group. Their number is a multiple of kStartShares.
  Span<Counts> bucketPaths;
  Span<std::uint32_t> groupPaths;

  HS_INLINE std::uint32_t size() const { return firstStart.size(); }

  HS_INLINE void clear(std::uint32_t bucket) const {
    firstStart[bucket] = kNone;
    bucketPaths[bucket / kPerGroup].of[bucket % kPerGroup] = 0;
    if (bucket < groupPaths.size()) groupPaths[bucket] = 0;
  }

  /// Never falls as the pair or the inner hit rises.
  HS_INLINE std::uint32_t of(const Hits& hits, const LayerPair& pair, std::uint32_t inner) const {
    const std::uint32_t perShare = size() / kStartShares;
    const std::uint32_t count = pair.shares * perShare;
    const std::uint32_t first = hits.layerStart[pair.inner];
    const float perHit = static_cast<float>(count) / static_cast<float>(hits.layerStart[pair.inner + 1] - first);
    const auto own = static_cast<std::uint32_t>(static_cast<float>(inner - first) * perHit);
    return pair.firstShare * perShare + math::min(own, count - 1);
  }

  /// Makes `start` the head of a list, and returns the last one.
  HS_INLINE std::uint32_t add(std::uint32_t bucket, std::uint32_t start, std::uint32_t paths) const {
    atomic::add(groupPaths[bucket / kPerGroup], paths);
    atomic::add(bucketPaths[bucket / kPerGroup].of[bucket % kPerGroup], paths);
    return atomic::exchange(firstStart[bucket], start);
  }

  /// The paths in all earlier buckets. `beforeGroup` is the scan of groupPaths.
  HS_INLINE std::uint32_t pathsBefore(std::uint32_t bucket, const std::uint32_t* beforeGroup) const {
    const Counts counts = bucketPaths[bucket / kPerGroup];
    std::uint32_t sum = beforeGroup[bucket / kPerGroup];
    HS_UNROLL
    for (unsigned i = 0; i < kPerGroup; ++i) sum += i < bucket % kPerGroup ? counts.of[i] : 0;
    return sum;
  }
};

}  // namespace hitstream::pixel
