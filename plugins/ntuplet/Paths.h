#pragma once

// From the graph to ntuplets, in ntuplet order and with no sort: the paths from each first doublet are counted, which
// tells where they go, and then walked again and written.

#include <cstdint>
#include <utility>

#include "GapTest.h"
#include "Search.h"

namespace hitstream::pixel {

/// A doublet from which paths start, in the list of its bucket.
struct alignas(16) Start {
  std::uint32_t inner;
  DoubletKey key;
  std::uint32_t paths;
  std::uint32_t next;
};

/// An ntuplet that is to be fitted.
struct alignas(16) FitTask {
  std::uint32_t track;
  std::uint32_t doublets[kMaxDoubletsPerTrack];
  std::uint32_t size;  ///< in doublets
  /// Whether it has a doublet that the late fishbone killed.
  std::uint32_t doomed;
};

/// Triplets fill it from the front and longer ntuplets from the back, so that neighbours take the same fit.
struct FitQueue {
  Span<FitTask> tasks;
  /// The number of triplets, and of the others.
  Span<std::uint32_t> counts;

  HS_INLINE std::uint32_t triplets() const { return counts[0]; }
  HS_INLINE std::uint32_t size() const { return counts[0] + counts[1]; }

  HS_INLINE FitTask& add(bool triplet) const {
    if (triplet) return tasks[atomic::add(counts[0], 1U)];
    return tasks[tasks.size() - 1 - atomic::add(counts[1], 1U)];
  }

  /// Once all are added, they are numbered without a gap, triplets first.
  HS_INLINE const FitTask& operator[](std::uint32_t i) const {
    return tasks[i < triplets() ? i : tasks.size() - 1 - (i - triplets())];
  }
};

struct Paths {
  Hits hits;
  Span<const LayerPair> pairs;
  Graph graph;
  std::uint32_t minDoublets;
  GapTest gapTest;
  Buckets buckets;
  /// No more than there are links.
  List<Start> starts;
  Span<std::uint32_t> startPlaces;
  Tracks tracks;
  Room room;

  /// Rises with the pair and the inner hit.
  HS_INLINE std::uint32_t bucketOf(std::uint32_t inner, DoubletKey key) const {
    const LayerPair& pair = pairs[key.pair()];
    const std::uint32_t first = hits.layerStart[pair.inner];
    return pair.firstBucket + (inner - first) * pair.buckets / (hits.layerStart[pair.inner + 1] - first);
  }

  /// Calls f(doublets, size) for each ntuplet that begins with `start`, in order, for as long as it returns true.
  template <class F>
  HS_INLINE void walk(std::uint32_t start, F f) const {
    std::uint32_t path[kMaxDoubletsPerTrack]{start};
    // The link to try next after each doublet of the path but the last, from the end. Neither array is indexed by a
    // variable, so that both stay in registers.
    std::uint32_t pending[kMaxDoubletsPerTrack - 1]{};
    std::uint32_t link = graph.nodes[start].firstLink;
    // Whether nothing has been found to follow the last doublet, which is not the first.
    bool atEnd = false;
    // Each turn tries one link, so that the threads of a warp wait for memory together.
    for (unsigned size = 1; link != kNone;) {
      const Link taken = graph.links[link];
      const Node successor = graph.nodes[taken.successor];
      link = taken.next;
      if (successor.killed == 0) {
        HS_UNROLL
        for (unsigned k = kMaxDoubletsPerTrack - 1; k > 0; --k) {
          path[k] = k == size ? taken.successor : path[k];
          pending[k - 1] = k > 1 ? pending[k - 2] : link;
        }
        link = successor.firstLink;
        ++size;
        atEnd = true;
      }
      if (link != kNone) continue;
      if (std::exchange(atEnd, false) && accepts(path, size) && !f(path, size)) return;
      for (; link == kNone && size > 1; --size) {
        link = pending[0];
        HS_UNROLL
        for (unsigned k = 0; k + 2 < kMaxDoubletsPerTrack; ++k) pending[k] = pending[k + 1];
      }
    }
  }

 private:
  HS_INLINE bool accepts(const std::uint32_t* path, unsigned size) const {
    if (size < minDoublets) return false;
    if (size > 2 || !gapTest.enabled) return true;
    const Doublet& first = graph.doublets[path[0]];
    return gapTest.passes(hits, first.inner, graph.doublets[path[1]].key.outer(), first.key.pair() < kInnermostPairs);
  }
};

struct CountPaths {
  static constexpr const char* kName = "CountPaths";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 48;

  Paths paths;
  /// One element, which starts as 0.
  Span<std::uint32_t> tally;
  /// The most ntuplets that an event may have.
  std::uint32_t limit;

  HS_DEVICE void onDevice(const KernelContext& context) const;

  HS_INLINE void count(const KernelContext& context, std::uint32_t place) const {
    const Node doublet = paths.graph.nodes[place];
    if (doublet.firstLink == kNone || doublet.killed != 0 || !paths.pairs[doublet.key.pair()].starts) return;
    // Before the walk, so that these loads overlap with its first.
    const std::uint32_t inner = paths.graph.doublets[place].inner;
    std::uint32_t found = 0;
    paths.walk(place, [&](const std::uint32_t* path, unsigned size) {
      HS_UNROLL
      for (unsigned i = 0; i < kMaxDoubletsPerTrack; ++i) {
        if (i < size) atomic::max(paths.graph.nodes[path[i]].longest, size);
      }
      // The number of paths can explode. The rare start with many keeps a tally, and stops once that is too much.
      constexpr std::uint32_t kTallyStep = 64;
      if (++found % kTallyStep != 0) return true;
      if (atomic::load(tally[0]) <= limit) atomic::add(tally[0], kTallyStep);
      if (atomic::load(tally[0]) <= limit) return true;
      context.overflow(paths.room, limit + 1);
      return false;
    });
    if (found == 0) return;

    const std::uint32_t bucket = paths.bucketOf(inner, doublet.key);
    const std::uint32_t start = atomic::add(*paths.starts.counter(), 1U);
    atomic::add(paths.buckets.paths[bucket], found);
    paths.starts[start] = {inner, doublet.key, found, atomic::exchange(paths.buckets.firstStart[bucket], start)};
    paths.startPlaces[start] = place;
  }
};

/// Writes the ntuplets. One that shares a doublet with a longer one is a duplicate; the others are queued for the fit.
struct EmitPaths {
  static constexpr const char* kName = "EmitPaths";
  static constexpr unsigned kThreads = 256;
  static constexpr unsigned kBlocks = 16;

  Paths paths;
  FitQueue queue;

  HS_DEVICE void onDevice(const KernelContext& context) const;

  /// Returns whether `total` ntuplets fit. One thread `reports` that.
  HS_INLINE bool makeRoom(const KernelContext& context, std::uint32_t total, bool reports) const {
    const bool fits = total <= paths.room.size;
    if (reports && fits) paths.tracks.ntuplets.resize(total);
    if (reports && !fits) context.overflow(paths.room, total);
    return fits;
  }

  /// `firstOfBucket` holds the number of the first ntuplet of each bucket.
  HS_INLINE void emit(std::uint32_t index, const std::uint32_t* firstOfBucket) const {
    const Start start = paths.starts[index];
    const std::uint32_t bucket = paths.bucketOf(start.inner, start.key);
    std::uint32_t track = firstOfBucket[bucket];
    for (std::uint32_t i = paths.buckets.firstStart[bucket]; i != kNone;) {
      const Start other = paths.starts[i];
      const bool before =
          (other.inner < start.inner) | ((other.inner == start.inner) & (other.key.bits < start.key.bits));
      track += before ? other.paths : 0;
      i = other.next;
    }
    paths.walk(paths.startPlaces[index], [&](const std::uint32_t* path, unsigned size) {
      write(track++, start.inner, path, size);
      return true;
    });
  }

 private:
  HS_INLINE void write(std::uint32_t track, std::uint32_t firstHit, const std::uint32_t* path, unsigned size) const {
    Ntuplet ntuplet;
    ntuplet.append(firstHit);
    FitTask task{track, {}, size, 0};
    bool duplicate = false;
    // All loads come first, so that they overlap.
    Node doublets[kMaxDoubletsPerTrack];
    HS_UNROLL
    for (unsigned i = 0; i < kMaxDoubletsPerTrack; ++i) doublets[i] = i < size ? paths.graph.nodes[path[i]] : Node{};
    HS_UNROLL
    for (unsigned i = 0; i < kMaxDoubletsPerTrack; ++i) {
      if (i < size) ntuplet.append(doublets[i].key.outer());
      task.doublets[i] = i < size ? path[i] : 0;
      task.doomed |= doublets[i].killedLate;
      duplicate |= doublets[i].longest > size;
    }
    paths.tracks.ntuplets[track] = ntuplet;
    if (duplicate) {
      paths.tracks.statuses[track] = {task.doomed != 0 ? Quality::Bad : Quality::Duplicate, TrackStatus::kNotFitted};
    } else {
      queue.add(size == 2) = task;
    }
  }
};

}  // namespace hitstream::pixel
