#pragma once

#include <cstdint>

#include "graph/gpu/Graph.h"

namespace hitstream::pixel {

/// Of two doublets that end on the same hit and are aligned, the longer is killed. They arise where modules overlap or
/// a layer is jumped. Each doublet finds its own fate, so the order in which they are judged does not matter.
struct Fishbone {
  static constexpr const char* kName = "Fishbone";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 96;
  static constexpr unsigned kSpreadAlone = 2;

  enum class Pass : std::uint8_t {
    SortOnly,  ///< puts the links in order, and kills nothing
    Early,     ///< puts the links in order, and judges the connected doublets
    Late,      ///< judges the doublets that belong to an ntuplet
  };

  Graph graph;
  Pass pass;
  float minCos2;
  /// One element, which the first pass completes.
  Span<SearchCounts> counts;

  HS_DEVICE void onDevice(const KernelContext& context) const;

  HS_INLINE void judge(const KernelContext& context, std::uint32_t place) const {
    const Doublet doublet = graph.doublets[place];
    if (doublet.inner == kNone || !competes(place)) return;
    if (pass != Pass::Late) atomic::add(counts[0].doublets, 1U);
    const bool killed = pass != Pass::SortOnly && isKilled(doublet);
    if (pass == Pass::Late) {
      graph.nodes[place].killedLate = killed ? 1 : 0;
    } else if (killed) {
      graph.nodes[place].killed = 1;
      atomic::add(counts[0].killed, 1U);
    } else {
      graph.sortLinks(context, place);
    }
  }

 private:
  /// What the other doublets of its outer hit, of those with a rank below some bound, mean to a doublet.
  struct Rivals {
    /// Whether a later one is aligned with it and shorter.
    bool laterShorter;
    /// The last of the earlier ones that are aligned with it and not longer, or kNone.
    std::uint32_t earlier;
  };

  HS_INLINE bool competes(std::uint32_t place) const { return pass != Pass::Late || graph.nodes[place].longest != 0; }

  /// The loop has no branch but its end, since a warp walks 32 lists at once.
  HS_INLINE Rivals rivalsOf(const Doublet& doublet, std::uint32_t below, std::uint32_t first) const {
    Rivals rivals{false, kNone};
    std::uint32_t earlierRank = 0;
    for (std::uint32_t place = first; place != kNone;) {
      const Doublet other = graph.doublets[place];
      const bool earlier = other.rank() < doublet.rank();
      const bool aligned = (other.innerModule != doublet.innerModule) &
                           other.bone().alignedWith(doublet.bone(), earlier, minCos2) & (other.rank() < below) &
                           competes(place);
      rivals.laterShorter |= aligned & !earlier & (other.length2 < doublet.length2);
      const bool better = aligned & earlier & (other.length2 <= doublet.length2) & (other.rank() >= earlierRank);
      rivals.earlier = better ? place : rivals.earlier;
      earlierRank = better ? other.rank() : earlierRank;
      place = other.next;
    }
    return rivals;
  }

  /// A doublet kills the later ones that are not shorter, until it meets a shorter one, which kills it.
  HS_INLINE bool isKilled(const Doublet& doublet) const {
    const std::uint32_t first = graph.ending[doublet.key.outer()];
    Rivals rivals = rivalsOf(doublet, kNone, first);
    if (rivals.laterShorter) return true;
    while (rivals.earlier != kNone) {
      const Doublet killer = graph.doublets[rivals.earlier];
      if (!rivalsOf(killer, doublet.rank(), first).laterShorter) return true;
      rivals = rivalsOf(doublet, killer.rank(), first);
    }
    return false;
  }
};

}  // namespace hitstream::pixel
