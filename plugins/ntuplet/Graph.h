#pragma once

// The doublets that have a connection, and those connections. Doublets without one are never stored: there are ten
// times as many, and nothing later looks at them.

#include <cstdint>

#include "Cuts.h"
#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Kernel.h"
#include "hitstream/tracker/Tracks.h"

namespace hitstream::pixel {

inline constexpr std::uint32_t kNone = ~0U;
inline constexpr unsigned kMaxDoubletsPerTrack = kMaxHitsPerTrack - 1;

/// A doublet's pair and outer hit, as a number that rises in doublet order among those with the same inner hit: by
/// pair, then by coarse azimuth from the low end of the window, then by descending hit number.
struct DoubletKey {
  static constexpr unsigned kBinBits = 7;
  std::uint32_t bits;

  static HS_INLINE DoubletKey of(unsigned pair, int innerPhi, int outerPhi, int maxDeltaPhi, std::uint32_t outer) {
    constexpr unsigned kShift = 16 - kBinBits;
    const auto bin = static_cast<unsigned>((outerPhi >> kShift) - ((innerPhi - maxDeltaPhi) >> kShift));
    return {(pair << kBinBits | bin % (1U << kBinBits)) << kHitBits | (kMaxHits - outer)};
  }

  HS_INLINE unsigned pair() const { return bits >> (kHitBits + kBinBits); }
  HS_INLINE std::uint32_t outer() const { return kMaxHits - (bits & kMaxHits); }
  /// Rises in doublet order, among those with the same outer hit.
  HS_INLINE std::uint32_t rankWith(std::uint32_t inner) const { return pair() << kHitBits | inner; }
};

/// One sector of memory holds all that a walk over the doublets of an outer hit reads.
struct alignas(32) Doublet {
  /// kNone marks a place whose doublet is held at another place.
  std::uint32_t inner;
  /// The next doublet with the same outer hit.
  std::uint32_t next;
  DoubletKey key;
  std::uint32_t innerModule;
  /// From the outer hit to the inner one.
  float x, y, z;
  float length2;

  HS_INLINE std::uint32_t rank() const { return key.rankWith(inner); }
  HS_INLINE Bone bone() const { return {x, y, z, length2}; }
};

/// What a walk along the paths reads and writes of a doublet.
struct alignas(16) Node {
  DoubletKey key;
  std::uint32_t firstLink;
  /// The doublets of the longest ntuplet through it.
  std::uint32_t longest;
  std::uint16_t killed;
  std::uint16_t killedLate;
};

/// A connection, in the list of its first doublet.
struct alignas(16) Link {
  std::uint32_t successor;
  std::uint32_t next;
  DoubletKey key;
  std::uint32_t padding;
};

/// Connection c brings its two doublets to places 2c and 2c + 1. Where a doublet comes again, one place is chosen for
/// it. The places depend on the order of arrival; no result does.
struct Graph {
  /// One for each connection.
  List<Link> links;
  // These three have one element for each place.
  Span<Doublet> doublets;
  Span<Node> nodes;
  /// The best bid of the loose tracks through a doublet, in shared-doublet cleaning.
  Span<atomic::Key64> bids;
  /// For each hit, the first doublet that ends there.
  Span<std::uint32_t> ending;
  Room room;
  /// The longest list of doublets or links that is allowed. Walking one takes time in proportion, for each member.
  Room perHit;

  HS_INLINE std::uint32_t places() const { return 2 * links.size(); }

  /// Returns false if the search has become hopeless.
  HS_INLINE bool add(const KernelContext& context, const Doublet& first, const Doublet& second) const {
    const std::uint32_t index = atomic::add(*links.counter(), 1U);
    if (index >= room.size) {
      context.overflow(room, index + 1);
      return !hopeless(index + 1);
    }
    doublets[2 * index] = first;
    doublets[2 * index + 1] = second;
    nodes[2 * index] = {first.key, kNone, 0, 0, 0};
    nodes[2 * index + 1] = {second.key, kNone, 0, 0, 0};
    return true;
  }

  /// Whether so many connections were found that counting more of them is a waste.
  HS_INLINE bool hopeless(std::uint32_t connections) const { return connections / 4 > room.size; }

  /// Returns the place chosen for the doublet at `own`: that of the first to join the list of its outer hit. A list
  /// grows only at its end, by places that an earlier kernel has filled, so this needs no lock and no fence.
  HS_INLINE std::uint32_t intern(const KernelContext& context, std::uint32_t own) const {
    const std::uint32_t inner = doublets[own].inner;
    std::uint32_t* link = &ending[doublets[own].key.outer()];
    bids[own] = ~atomic::Key64{0};
    std::uint32_t other = kNone;
    for (std::uint32_t length = 0; length < perHit.size; ++length) {
      if (other == kNone) other = atomic::claim(*link, kNone, own);
      if (other == kNone) return own;
      // A stale kNone does no harm: the claim then finds the truth.
      const std::uint32_t next = doublets[other].next;
      if (doublets[other].inner == inner) {
        doublets[own].inner = kNone;
        return other;
      }
      link = &doublets[other].next;
      other = next;
    }
    context.overflow(perHit, perHit.size + 1);
    return own;
  }

  HS_INLINE void link(std::uint32_t index, std::uint32_t from, std::uint32_t to) const {
    links[index] = {to, atomic::exchange(nodes[from].firstLink, index), doublets[2 * index + 1].key, 0};
  }

  /// Puts the successors of a doublet in doublet order.
  HS_INLINE void sortLinks(const KernelContext& context, std::uint32_t doublet) const {
    std::uint32_t sorted = nodes[doublet].firstLink;
    if (sorted == kNone || links[sorted].next == kNone) return;
    std::uint32_t rest = links[sorted].next;
    links[sorted].next = kNone;
    for (std::uint32_t length = 1; rest != kNone; ++length) {
      if (length == perHit.size) return context.overflow(perHit, length + 1);
      const Link link = links[rest];
      std::uint32_t before = kNone;
      std::uint32_t after = sorted;
      for (; after != kNone && links[after].key.bits < link.key.bits; after = links[after].next) before = after;
      links[rest].next = after;
      if (before == kNone) {
        sorted = rest;
      } else {
        links[before].next = rest;
      }
      rest = link.next;
    }
    nodes[doublet].firstLink = sorted;
  }
};

/// Merges the doublets that came more than once, and links them.
struct LinkDoublets {
  static constexpr const char* kName = "LinkDoublets";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 48;

  Graph graph;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
