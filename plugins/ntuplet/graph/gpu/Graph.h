#pragma once

// The doublets that have a connection, and those connections. Doublets without one are never stored: there are ten
// times as many, and nothing later looks at them.

#include <cstdint>

#include "graph/Bone.h"
#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Kernel.h"
#include "hitstream/tracker/Tracks.h"
#include "topology/DoubletKey.h"
#include "topology/LayerPairs.h"

namespace hitstream::pixel {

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

  static HS_INLINE Doublet between(const Hits& hits, Span<const LayerPair> pairs, unsigned pair, std::uint32_t inner,
                                   std::uint32_t outer) {
    const HitShape shape = hits.shapes[inner];
    const auto key =
        DoubletKey::of(pair, shape.phi, hits.shapes[outer].phi, static_cast<int>(pairs[pair].maxDeltaPhi), outer);
    const Bone bone = Bone::between(hits.positions[inner], hits.positions[outer]);
    return {inner, kNone, key, shape.module, bone.x, bone.y, bone.z, bone.length2};
  }

  HS_INLINE std::uint32_t rank() const { return key.rankWith(inner); }
  HS_INLINE Bone bone() const { return {x, y, z, length2}; }
};

/// What a walk along the paths reads and writes of a doublet.
struct alignas(16) Node {
  DoubletKey key;
  std::uint32_t firstLink;
  /// The doublets of the longest ntuplet through it; see CountPaths::marksTriplets.
  std::uint32_t longest;
  std::uint16_t killed;
  std::uint16_t killedLate;
};

/// A connection, in the list of its first doublet.
struct alignas(16) Link {
  std::uint32_t successor;
  std::uint32_t next;
  DoubletKey key;
  /// The first doublet.
  std::uint32_t from;
};

/// Connection c brings its two doublets to places 2c and 2c + 1. Where a doublet comes again, one place is chosen for
/// it. The places depend on the order of arrival; no result does.
struct Graph {
  /// One for each connection.
  List<Link> links;
  // These two have one element for each place.
  Span<Doublet> doublets;
  Span<Node> nodes;
  /// For each hit, the first doublet that ends there. They start as kNone.
  Span<std::uint32_t> ending;
  Room room;
  /// The longest list of doublets or links that is allowed. Walking one takes time in proportion, for each member.
  Room perHit;

  HS_INLINE std::uint32_t places() const { return 2 * links.size(); }

  /// Returns the number of connections so far, which may be beyond the room.
  HS_INLINE std::uint32_t add(const KernelContext& context, const Doublet& first, const Doublet& second) const {
    const std::uint32_t index = atomic::add(*links.counter(), 1U);
    if (index < room.size) {
      doublets[2 * index] = first;
      doublets[2 * index + 1] = second;
      nodes[2 * index] = {first.key, kNone, 0, 0, 0};
      nodes[2 * index + 1] = {second.key, kNone, 0, 0, 0};
    } else {
      context.overflow(room, index + 1);
    }
    return index + 1;
  }

  /// Returns the place chosen for the doublet at `own`: that of the first to join the list of its outer hit. A list
  /// grows only at its end, by places that an earlier kernel has filled, so this needs no lock and no fence.
  HS_INLINE std::uint32_t intern(const KernelContext& context, std::uint32_t own) const {
    const std::uint32_t inner = doublets[own].inner;
    std::uint32_t* link = &ending[doublets[own].key.outer()];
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
    links[index] = {to, atomic::exchange(nodes[from].firstLink, index), doublets[2 * index + 1].key, from};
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

}  // namespace hitstream::pixel
