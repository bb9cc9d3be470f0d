#pragma once

#include <cstdint>

#include "Graph.h"

namespace hitstream::pixel {

/// Of two doublets that end on the same hit and are aligned, the longer is killed. They arise where modules overlap or
/// a layer is jumped. Each doublet finds its own fate, so the order in which they are judged does not matter.
struct Fishbone {
  static constexpr const char* kName = "Fishbone";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 48;

  enum class Pass : std::uint8_t {
    SortOnly,  ///< puts the links in order, and kills nothing
    Early,     ///< puts the links in order, and judges the connected doublets
    Late,      ///< judges the doublets that belong to an ntuplet
  };

  Hits hits;
  Graph graph;
  Pass pass;
  float minCos2;
  /// One element, which the first pass completes.
  Span<SearchCounts> counts;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  HS_INLINE void judge(std::uint32_t place) const {
    Doublet& doublet = graph.doublets[place];
    if (doublet.inner == kNone || !takesPart(doublet)) return;
    if (pass != Pass::Late) {
      atomic::add(counts[0].doublets, 1U);
      graph.sortLinks(place);
    }
    if (pass == Pass::SortOnly) return;
    const std::uint32_t first = graph.ending[doublet.key.outer()];
    if ((first == place && doublet.next == kNone) || !isKilled(place, first)) return;
    if (pass == Pass::Late) {
      doublet.killedLate = 1;
    } else {
      doublet.killed = 1;
      atomic::add(counts[0].killed, 1U);
    }
  }

 private:
  /// A doublet as seen from its outer hit.
  struct Bone {
    float x, y, z;
    float length2;
    /// Rises in doublet order.
    std::uint32_t rank;
    std::uint32_t module;
  };

  HS_INLINE bool takesPart(const Doublet& doublet) const { return pass != Pass::Late || doublet.longest != 0; }

  HS_INLINE Bone boneOf(const Doublet& doublet, const HitPosition& outer) const {
    const HitPosition inner = hits.positions[doublet.inner];
    const float x = inner.x - outer.x;
    const float y = inner.y - outer.y;
    const float z = inner.z - outer.z;
    return {x,
            y,
            z,
            x * x + y * y + z * z,
            doublet.key.pair() << kHitBits | doublet.inner,
            hits.shapes[doublet.inner].module};
  }

  HS_INLINE bool aligned(const Bone& earlier, const Bone& later) const {
    const float dot = earlier.x * later.x + earlier.y * later.y + earlier.z * later.z;
    return (earlier.module != later.module) & (dot * dot >= (minCos2 * earlier.length2) * later.length2);
  }

  /// Whether a doublet after `bone`, with a rank below `before`, is aligned with it and shorter.
  HS_INLINE bool meetsShorter(const Bone& bone, std::uint32_t before, std::uint32_t first,
                              const HitPosition& outer) const {
    for (std::uint32_t place = first; place != kNone; place = graph.doublets[place].next) {
      if (!takesPart(graph.doublets[place])) continue;
      const Bone other = boneOf(graph.doublets[place], outer);
      if ((other.rank > bone.rank) & (other.rank < before) & (other.length2 < bone.length2) & aligned(bone, other))
        return true;
    }
    return false;
  }

  /// A doublet kills the later ones that are not shorter, until it meets a shorter one, which kills it.
  HS_INLINE bool isKilled(std::uint32_t own, std::uint32_t first) const {
    const HitPosition outer = hits.positions[graph.doublets[own].key.outer()];
    const Bone bone = boneOf(graph.doublets[own], outer);
    for (std::uint32_t place = first; place != kNone; place = graph.doublets[place].next) {
      if (place == own || !takesPart(graph.doublets[place])) continue;
      const Bone other = boneOf(graph.doublets[place], outer);
      const bool earlier = other.rank < bone.rank;
      const bool shorter = (other.length2 < bone.length2) | (earlier & (other.length2 == bone.length2));
      if (!(shorter & (earlier ? aligned(other, bone) : aligned(bone, other)))) continue;
      if (!earlier || !meetsShorter(other, bone.rank, first, outer)) return true;
    }
    return false;
  }
};

}  // namespace hitstream::pixel
