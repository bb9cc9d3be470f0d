#include "graph/cpu/PathsOnHost.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "graph/cpu/FishboneOnHost.h"
#include "hitstream/kernel/Scratch.h"

namespace hitstream::pixel {
namespace {

/// The first `size` elements, with whatever values they had.
template <class T>
std::span<T> firstOf(std::vector<T>& storage, std::size_t size) {
  if (storage.size() < size) storage.resize(size);
  return {storage.data(), size};
}

/// A choice without a branch.
std::uint32_t chooseWord(bool condition, std::uint32_t yes, std::uint32_t no) {
  return no ^ ((yes ^ no) & (0U - static_cast<std::uint32_t>(condition)));
}

class PathFinder {
 public:
  void run(const KernelContext& context, const PathsOnHost& kernel) {
    const Paths& paths = kernel.paths;
    const Room perHit = kernel.perHit;
    mergeDoublets(kernel);
    const auto outerOf = [](const HitPair& doublet) { return doublet.key.outer(); };
    if (hasLongRun(doublets_, perHit.size, outerOf)) return context.overflow(perHit, perHit.size + 1);

    killed_.assign(doublets_.size(), 0);
    if (kernel.fishbone.early) fishboneOnHost(paths.hits, doublets_, kernel.fishbone.minCos2, killed_.data());
    kernel.counts[0].doublets = static_cast<std::uint32_t>(doublets_.size());
    kernel.counts[0].killed = std::accumulate(killed_.begin(), killed_.end(), 0U);
    if (hasCrowdedDoublet(perHit.size)) return context.overflow(perHit, perHit.size + 1);

    sortEdges(paths);
    const std::uint32_t total = walk(kernel);
    if (total > paths.room.size) return context.overflow(paths.room, total);
    paths.tracks.ntuplets.resize(total);
    if (kernel.fishbone.late) doom(kernel, total);
    queueFits(kernel, total);
  }

 private:
  /// A doublet as connection c brings it, to slot 2c or 2c + 1.
  struct Arrival {
    HitPair doublet;
    std::uint32_t slot;
  };
  /// The last doublet that was seen to start on a hit.
  struct Latest {
    std::uint32_t outer;
    std::uint32_t doublet;
  };
  /// A connection between two living doublets.
  struct Edge {
    std::uint32_t from;
    std::uint32_t to;
    /// Of the first doublet: its pair and inner hit.
    std::uint32_t rank;
  };
  struct Range {
    std::uint32_t begin;
    std::uint32_t end;
  };
  using Path = std::array<std::uint32_t, kMaxDoubletsPerTrack>;

  template <class Key>
  static bool hasLongRun(std::span<const HitPair> sorted, std::size_t most, Key key) {
    unsigned found = 0;
    for (std::size_t i = most; i < sorted.size(); ++i) found |= key(sorted[i]) == key(sorted[i - most]) ? 1 : 0;
    return found != 0;
  }

  /// A stable counting sort of the items that forEach() visits.
  template <class T, class ForEach, class Key>
  void sortInto(std::span<T> sorted, std::size_t keys, ForEach forEach, Key key) {
    cursors_.assign(keys, 0);
    forEach([&](const T& item) { ++cursors_[key(item)]; });
    std::exclusive_scan(cursors_.begin(), cursors_.end(), cursors_.begin(), 0U);
    forEach([&](const T& item) { sorted[cursors_[key(item)]++] = item; });
  }

  /// Lists each doublet once, by outer hit, and finds the one in each slot.
  void mergeDoublets(const PathsOnHost& kernel) {
    const std::span<const Connection> connections(kernel.connections.data(), kernel.connections.size());
    const std::uint32_t hits = kernel.paths.hits.size();
    const auto arrivals = firstOf(arrivals_, 2 * connections.size());
    const auto forEachArrival = [&](auto f) {
      std::uint32_t slot = 0;
      for (const Connection connection : connections) {
        f(Arrival{{connection.inner, connection.first}, slot++});
        f(Arrival{{connection.first.outer(), connection.second}, slot++});
      }
    };
    sortInto(arrivals, hits, forEachArrival, [](const Arrival& arrival) { return arrival.doublet.key.outer(); });

    const auto doublets = firstOf(doubletStorage_, arrivals.size());
    slots_ = firstOf(slotStorage_, arrivals.size());
    std::ranges::fill(firstOf(latest_, hits), Latest{kNone, kNone});
    std::uint32_t count = 0;
    for (const Arrival& arrival : arrivals) {
      Latest& latest = latest_[arrival.doublet.inner];
      const bool isNew = latest.outer != arrival.doublet.key.outer();
      const std::uint32_t doublet = chooseWord(isNew, count, latest.doublet);
      latest = {arrival.doublet.key.outer(), doublet};
      slots_[arrival.slot] = doublet;
      doublets[count] = arrival.doublet;
      count += isNew ? 1 : 0;
    }
    doublets_ = doublets.first(count);
  }

  /// Whether a living doublet has too many successors, living or not.
  bool hasCrowdedDoublet(std::uint32_t most) {
    cursors_.assign(doublets_.size(), 0);
    for (std::size_t slot = 0; slot < slots_.size(); slot += 2) {
      if (++cursors_[slots_[slot]] > most && killed_[slots_[slot]] == 0) return true;
    }
    return false;
  }

  /// Puts the edges in doublet order, by their first doublet and then their second.
  void sortEdges(const Paths& paths) {
    edges_ = firstOf(edgeStorage_, slots_.size() / 2);
    std::size_t count = 0;
    for (std::size_t slot = 0; slot < slots_.size(); slot += 2) {
      const std::uint32_t from = slots_[slot];
      const std::uint32_t to = slots_[slot + 1];
      edges_[count] = {from, to, doublets_[from].key.rankWith(doublets_[from].inner)};
      count += (killed_[from] | killed_[to]) ^ 1;
    }
    edges_ = edges_.first(count);
    const auto byInner = firstOf(spareEdges_, count);
    const auto each = [](std::span<const Edge> edges) { return [edges](auto f) { std::ranges::for_each(edges, f); }; };
    sortInto(byInner, paths.hits.size(), each(edges_), [](const Edge& edge) { return edge.rank & kMaxHits; });
    sortInto(edges_, paths.pairs.size(), each(byInner), [](const Edge& edge) { return edge.rank >> kHitBits; });
    sortTies();

    successors_.assign(doublets_.size(), {0, 0});
    for (auto i = static_cast<std::uint32_t>(count); i-- > 0;) successors_[edges_[i].from].begin = i;
    for (std::uint32_t i = 0; i < count; ++i) successors_[edges_[i].from].end = i + 1;
  }

  /// Orders the edges of equal rank.
  void sortTies() {
    const auto ties = firstOf(ties_, edges_.size() + 1);
    std::size_t count = 0;
    std::uint32_t begin = 0;
    for (std::uint32_t end = 1; end <= edges_.size(); ++end) {
      const bool last = end == edges_.size() || edges_[end].rank != edges_[end - 1].rank;
      ties[count] = {begin, end};
      count += last & (end - begin > 1) ? 1 : 0;
      begin = chooseWord(last, end, begin);
    }
    const auto order = [&](const Edge& edge) {
      return std::uint64_t{doublets_[edge.from].key.bits} << 32 | doublets_[edge.to].key.bits;
    };
    for (const Range tie : ties.first(count)) {
      std::sort(&edges_[tie.begin], edges_.data() + tie.end,
                [&](const Edge& a, const Edge& b) { return order(a) < order(b); });
    }
  }

  /// Writes the ntuplets that there is room for, and returns the number of all, or one more than the limit.
  std::uint32_t walk(const PathsOnHost& kernel) {
    sizes_.assign(doublets_.size(), 0);
    total_ = 0;
    for (const Edge& edge : edges_) {
      const HitPair first = doublets_[edge.from];
      if (!kernel.paths.pairs[first.key.pair()].starts()) continue;
      Ntuplet ntuplet;
      ntuplet.append(first.inner);
      ntuplet.append(first.key.outer());
      Path path;
      path.fill(edge.from);
      if (!extend<2>(kernel, path, ntuplet, kernel.paths.roundBits(0, first.key), edge.to)) break;
    }
    return total_;
  }

  /// Goes on with `doublet` as the path's last of Size. Returns false beyond the limit.
  template <unsigned Size>
  HS_INLINE bool extend(const PathsOnHost& kernel, Path path, Ntuplet ntuplet, std::uint32_t rounds,
                        std::uint32_t doublet) {
    path[Size - 1] = doublet;
    ntuplet.append(doublets_[doublet].key.outer());
    rounds |= kernel.paths.roundBits(Size - 1, doublets_[doublet].key);
    if constexpr (Size < kMaxDoubletsPerTrack) {
      const Range range = successors_[doublet];
      for (std::uint32_t i = range.begin; i < range.end; ++i) {
        if (!extend<Size + 1>(kernel, path, ntuplet, rounds, edges_[i].to)) return false;
      }
      if (range.begin != range.end) return true;
    }
    const Paths& paths = kernel.paths;
    if (Size < paths.minDoublets) return true;
    if (Size == 2 && paths.gapTest.enabled &&
        !paths.gapTest.passes(paths.hits, ntuplet[0], ntuplet[2], doublets_[path[0]].key.pair() < kInnermostPairs)) {
      return true;
    }
    for (unsigned i = 0; i < Size; ++i) sizes_[path[i]] |= 1U << Size;
    if (total_ < paths.room.size) {
      if (total_ == tasks_.size()) tasks_.resize(2 * tasks_.size() + 1);
      FitTask& task = tasks_[total_];
      task.track = total_;
      for (unsigned i = 0; i < kMaxDoubletsPerTrack; ++i) task.doublets[i] = path[i];
      task.rounds = rounds;
      task.size = Size;
      task.doomed = 0;
      paths.tracks.ntuplets[total_] = ntuplet;
    }
    return ++total_ <= paths.limit;
  }

  /// Applies the late fishbone.
  void doom(const PathsOnHost& kernel, std::uint32_t total) {
    std::vector<HitPair> used;
    const auto places = firstOf(cursors_, doublets_.size());
    for (std::size_t i = 0; i < doublets_.size(); ++i) {
      places[i] = static_cast<std::uint32_t>(used.size());
      if (sizes_[i] != 0) used.push_back(doublets_[i]);
    }
    fishboneOnHost(kernel.paths.hits, used, kernel.fishbone.minCos2, killed_.data());
    for (FitTask& task : firstOf(tasks_, total)) {
      for (const std::uint32_t doublet : task.doublets) task.doomed |= killed_[places[doublet]];
    }
  }

  /// An ntuplet that shares a doublet with a longer one is a duplicate; the others are queued for the fit.
  void queueFits(const PathsOnHost& kernel, std::uint32_t total) {
    const FitQueue queue = kernel.paths.queue;
    const Tracks tracks = kernel.paths.tracks;
    std::uint32_t triplets = 0;
    std::uint32_t others = 0;
    for (const FitTask& task : firstOf(tasks_, total)) {
      unsigned sizes = 0;
      for (const std::uint32_t doublet : task.doublets) sizes |= sizes_[doublet];
      const bool fitted = sizes >> task.size == 1;
      const bool triplet = task.size == 2;
      // A later task overwrites that of a duplicate, and the fit the status of the others.
      tracks.statuses[task.track] = {task.doomed != 0 ? Quality::Bad : Quality::Duplicate, TrackStatus::kNotFitted};
      queue.tasks[chooseWord(triplet, triplets, queue.tasks.size() - 1 - others)] = task;
      triplets += fitted & triplet ? 1 : 0;
      others += fitted & !triplet ? 1 : 0;
    }
    queue.counts[0] = triplets;
    queue.counts[1] = others;
  }

  std::span<const HitPair> doublets_;
  /// The doublet in each slot.
  std::span<std::uint32_t> slots_;
  std::span<Edge> edges_;
  // For each doublet: whether it is killed, its edges, and bit n if it is in an ntuplet of n doublets.
  std::vector<std::uint8_t> killed_;
  std::vector<Range> successors_;
  std::vector<std::uint16_t> sizes_;
  /// One for each ntuplet. The places beyond its size repeat its first doublet.
  std::vector<FitTask> tasks_;
  std::uint32_t total_ = 0;

  std::vector<HitPair> doubletStorage_;
  std::vector<std::uint32_t> slotStorage_;
  std::vector<Edge> edgeStorage_;
  std::vector<Edge> spareEdges_;
  std::vector<Arrival> arrivals_;
  std::vector<Latest> latest_;
  std::vector<Range> ties_;
  std::vector<std::uint32_t> cursors_;
};

}  // namespace

void PathsOnHost::onHost(const KernelContext& context) const { threadScratch<PathFinder>().run(context, *this); }

}  // namespace hitstream::pixel
