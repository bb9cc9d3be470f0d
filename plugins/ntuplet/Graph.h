#pragma once

// The doublets that have a connection, and those connections. Doublets without one are never stored: there are ten
// times as many, and nothing later looks at them.

#include <cstdint>

#include "Cuts.h"
#include "kernel/Atomic.h"
#include "kernel/Kernel.h"
#include "pixel/Tracks.h"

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
};

struct alignas(16) Doublet {
  /// kNone marks a place that holds no doublet.
  std::uint32_t inner;
  /// The next doublet with the same outer hit.
  std::uint32_t next;
  DoubletKey key;
  std::uint32_t firstLink;
  /// The best of the loose tracks through it, in shared-doublet cleaning.
  atomic::Key64 bestTrack;
  /// The doublets of the longest ntuplet through it.
  std::uint32_t longest;
  std::uint16_t killed;
  std::uint16_t killedLate;
};

/// A connection as the search finds it: three hits, by the first and the keys of the two doublets.
struct alignas(16) Connection {
  std::uint32_t inner;
  DoubletKey first;
  DoubletKey second;
  std::uint32_t padding;
};

/// A connection, in the list of its first doublet.
struct alignas(16) Link {
  std::uint32_t successor;
  std::uint32_t next;
  DoubletKey key;
  std::uint32_t padding;
};

/// Connection c brings places 2c and 2c + 1 for its doublets, which stay empty if those exist already. The places
/// depend on the order of arrival; no result does.
struct Graph {
  List<Connection> connections;
  /// One for each connection.
  Span<Link> links;
  Span<Doublet> doublets;
  /// For each hit, the first doublet that ends there.
  Span<std::uint32_t> ending;
  Room room;

  HS_INLINE std::uint32_t places() const { return 2 * connections.size(); }

  HS_INLINE void add(const KernelContext& context, const Connection& connection) const {
    const std::uint32_t index = atomic::add(*connections.counter(), 1U);
    if (index >= room.size) return context.overflow(room, index + 1);
    connections[index] = connection;
  }

  /// Whether so many connections were found that counting more of them is a waste.
  HS_INLINE bool hopeless() const { return atomic::load(*connections.counter()) / 4 > room.size; }

  /// The place of the first (end = 0) or the second (end = 1) doublet of a connection.
  HS_INLINE std::uint32_t doubletOf(std::uint32_t index, unsigned end) const {
    const Connection connection = connections[index];
    return intern(end == 0 ? connection.inner : connection.first.outer(),
                  end == 0 ? connection.first : connection.second, 2 * index + end);
  }

  HS_INLINE void link(std::uint32_t index, std::uint32_t from, std::uint32_t to) const {
    links[index] = {to, atomic::exchange(doublets[from].firstLink, index), connections[index].second, 0};
  }

  /// Puts the successors of a doublet in doublet order.
  HS_INLINE void sortLinks(std::uint32_t doublet) const {
    std::uint32_t sorted = doublets[doublet].firstLink;
    if (sorted == kNone || links[sorted].next == kNone) return;
    std::uint32_t rest = links[sorted].next;
    links[sorted].next = kNone;
    while (rest != kNone) {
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
    doublets[doublet].firstLink = sorted;
  }

 private:
  /// The place of a doublet, which is `spare` if it is new. Lock-free: a list only ever grows at its head.
  HS_INLINE std::uint32_t intern(std::uint32_t inner, DoubletKey key, std::uint32_t spare) const {
    std::uint32_t& list = ending[key.outer()];
    std::uint32_t head = atomic::load(list);
    for (std::uint32_t searched = kNone;;) {
      for (std::uint32_t other = head; other != searched;) {
        const std::uint32_t next = atomic::load(doublets[other].next);
        if (atomic::load(doublets[other].inner) == inner) {
          doublets[spare] = {kNone, kNone, key, kNone, 0, 0, 0, 0};
          return other;
        }
        other = next;
      }
      doublets[spare] = {inner, head, key, kNone, ~atomic::Key64{0}, 0, 0, 0};
      searched = head;
      head = atomic::publish(list, searched, spare);
      if (head == searched) return spare;
    }
  }
};

/// Makes the doublets and links of the connections.
struct LinkDoublets {
  static constexpr const char* kName = "LinkDoublets";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 48;

  Graph graph;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
