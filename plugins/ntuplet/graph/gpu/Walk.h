#pragma once

// From the graph to ntuplets, in ntuplet order and with no sort: the paths that start with each connection are counted,
// which tells where they go, and then walked again and written.

#include <cstdint>
#include <utility>

#include "graph/Paths.h"
#include "graph/gpu/Buckets.h"
#include "graph/gpu/Graph.h"

namespace hitstream::pixel {

/// A connection as the start of paths, in the list of its bucket. Without a path, the rest of it is not set.
struct alignas(32) Start {
  std::uint32_t paths;
  std::uint32_t next;
  std::uint32_t inner;
  DoubletKey firstKey;
  DoubletKey secondKey;
  std::uint32_t bucket;
  // Its doublets.
  std::uint32_t first;
  std::uint32_t second;

  /// For two of one bucket.
  HS_INLINE bool precedes(const Start& other) const {
    const auto keys = [](const Start& start) {
      return atomic::Key64{start.firstKey.bits} << 32 | start.secondKey.bits;
    };
    return (inner < other.inner) | ((inner == other.inner) & (keys(*this) < keys(other)));
  }
};

struct Walk {
  Paths paths;
  Graph graph;
  Buckets buckets;
  /// One for each link.
  Span<Start> starts;

  /// Calls f(doublets, size) for each ntuplet that begins with `start`, in order, for as long as it returns true.
  /// `link` is the first of its second doublet.
  template <class F>
  HS_INLINE void from(const Start& start, std::uint32_t link, F f) const {
    std::uint32_t path[kMaxDoubletsPerTrack]{start.first, start.second};
    // The link to try next after each doublet of the path but the first and last, from the end. Neither array is
    // indexed by a variable, so that both stay in registers.
    std::uint32_t pending[kMaxDoubletsPerTrack - 2]{};
    // Whether nothing has been found to follow the last doublet.
    bool atEnd = true;
    unsigned size = 2;
    // Each turn tries one link, so that the threads of a warp wait for memory together.
    do {
      if (link != kNone) {
        const Link taken = graph.links[link];
        const Node successor = graph.nodes[taken.successor];
        link = taken.next;
        if (successor.killed == 0) {
          push(path, pending, size++, taken);
          link = successor.firstLink;
          atEnd = true;
        }
      }
      if (link != kNone) continue;
      if (std::exchange(atEnd, false) && accepts(start, size) && !f(path, size)) return;
      for (; link == kNone && size > 2; --size) link = pop(pending);
    } while (link != kNone);
  }

 private:
  static HS_INLINE void push(std::uint32_t* path, std::uint32_t* pending, unsigned size, const Link& taken) {
    HS_UNROLL
    for (unsigned k = kMaxDoubletsPerTrack - 1; k > 1; --k) {
      path[k] = k == size ? taken.successor : path[k];
      pending[k - 2] = k > 2 ? pending[k - 3] : taken.next;
    }
  }

  static HS_INLINE std::uint32_t pop(std::uint32_t* pending) {
    const std::uint32_t link = pending[0];
    HS_UNROLL
    for (unsigned k = 0; k + 3 < kMaxDoubletsPerTrack; ++k) pending[k] = pending[k + 1];
    return link;
  }

  HS_INLINE bool accepts(const Start& start, unsigned size) const {
    if (size < paths.minDoublets) return false;
    if (size > 2 || !paths.gapTest.enabled) return true;
    return paths.gapTest.passes(paths.hits, start.inner, start.secondKey.outer(),
                                start.firstKey.pair() < kInnermostPairs);
  }
};

struct CountPaths {
  static constexpr const char* kName = "CountPaths";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 48;
  static constexpr unsigned kSpreadAlone = 2;

  Walk walk;
  /// One element, which starts as 0.
  Span<std::uint32_t> tally;
  /// Whether triplets count for Node::longest. Only the late fishbone needs that, since no ntuplet is shorter.
  bool marksTriplets;

  HS_DEVICE void onDevice(const KernelContext& context) const;

  HS_INLINE void count(const KernelContext& context, std::uint32_t connection) const {
    const Graph& graph = walk.graph;
    const Link link = graph.links[connection];
    // The connection's own places are never chosen for another doublet, so these loads need not wait for the link.
    const DoubletKey firstKey = graph.nodes[2 * connection].key;
    const LayerPair pair = walk.paths.pairs[firstKey.pair()];
    const Node second = graph.nodes[link.successor];
    const bool alive = (graph.nodes[link.from].killed | second.killed) == 0;
    Start start{0, kNone, graph.doublets[link.from].inner, firstKey, link.key, 0, link.from, link.successor};
    if (alive & pair.starts()) {
      start.bucket = walk.buckets.of(walk.paths.hits, pair, start.inner);
      walk.from(start, second.firstLink, [&](const std::uint32_t* path, unsigned size) {
        mark(path, size);
        return ++start.paths % kTallyStep != 0 || withinLimit(context);
      });
    }
    if (start.paths != 0) start.next = walk.buckets.add(start.bucket, connection, start.paths);
    walk.starts[connection] = start;
  }

 private:
  /// The number of paths can explode. The rare start with many keeps a tally, and stops once that is too much.
  static constexpr std::uint32_t kTallyStep = 64;

  HS_INLINE bool withinLimit(const KernelContext& context) const {
    const std::uint32_t limit = walk.paths.limit;
    if (atomic::load(tally[0]) <= limit) atomic::add(tally[0], kTallyStep);
    if (atomic::load(tally[0]) <= limit) return true;
    context.overflow(walk.paths.room, limit + 1);
    return false;
  }

  HS_INLINE void mark(const std::uint32_t* path, unsigned size) const {
    if (size == 2 && !marksTriplets) return;
    HS_UNROLL
    for (unsigned i = 0; i < kMaxDoubletsPerTrack; ++i) {
      if (i < size) atomic::max(walk.graph.nodes[path[i]].longest, size);
    }
  }
};

/// Writes the ntuplets, and queues their fits.
struct EmitPaths {
  static constexpr const char* kName = "EmitPaths";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 48;
  static constexpr unsigned kSpreadAlone = 2;

  Walk walk;

  HS_DEVICE void onDevice(const KernelContext& context) const;

  /// Returns whether `total` ntuplets fit. One thread `reports` that.
  HS_INLINE bool makeRoom(const KernelContext& context, std::uint32_t total, bool reports) const {
    const bool fits = total <= walk.paths.room.size;
    if (reports && fits) walk.paths.tracks.ntuplets.resize(total);
    if (reports && !fits) context.overflow(walk.paths.room, total);
    return fits;
  }

  /// `beforeGroup` holds the number of the first ntuplet of each group of buckets.
  HS_INLINE void emit(std::uint32_t connection, const std::uint32_t* beforeGroup) const {
    const Start start = walk.starts[connection];
    if (start.paths == 0) return;
    const std::uint32_t link = walk.graph.nodes[start.second].firstLink;
    std::uint32_t i = walk.buckets.firstStart[start.bucket];
    std::uint32_t track = walk.buckets.pathsBefore(start.bucket, beforeGroup);
    while (i != kNone) {
      const Start other = walk.starts[i];
      track += other.precedes(start) ? other.paths : 0;
      i = other.next;
    }
    walk.from(start, link, [&](const std::uint32_t* path, unsigned size) {
      write(track++, start.inner, path, size);
      return true;
    });
  }

 private:
  HS_INLINE void write(std::uint32_t track, std::uint32_t firstHit, const std::uint32_t* path, unsigned size) const {
    const Paths& paths = walk.paths;
    Ntuplet ntuplet;
    ntuplet.append(firstHit);
    FitTask task{track, {}, 0, static_cast<std::uint16_t>(size), 0};
    bool duplicate = false;
    // All loads come first, so that they overlap.
    Node doublets[kMaxDoubletsPerTrack];
    HS_UNROLL
    for (unsigned i = 0; i < kMaxDoubletsPerTrack; ++i) doublets[i] = i < size ? walk.graph.nodes[path[i]] : Node{};
    HS_UNROLL
    for (unsigned i = 0; i < kMaxDoubletsPerTrack; ++i) {
      if (i < size) ntuplet.append(doublets[i].key.outer());
      task.doublets[i] = i < size ? path[i] : 0;
      task.rounds |= paths.roundBits(i, doublets[i].key);
      task.doomed |= doublets[i].killedLate;
      duplicate |= doublets[i].longest > size;
    }
    paths.tracks.ntuplets[track] = ntuplet;
    if (duplicate) {
      paths.tracks.statuses[track] = {task.doomed != 0 ? Quality::Bad : Quality::Duplicate, TrackStatus::kNotFitted};
    } else {
      paths.queue.add(size == 2) = task;
    }
  }
};

}  // namespace hitstream::pixel
