// What a thread of the GPU does in the graph, the fishbone, the paths and the cleaning, run on the host. The threads of
// each launch take turns in a random order, on memory that starts as junk.

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <numeric>
#include <set>

#include "clean/gpu/Clean.h"
#include "fit/Fit.h"
#include "graph/gpu/Fishbone.h"
#include "graph/gpu/LinkDoublets.h"
#include "graph/gpu/Walk.h"
#include "plugins/support/Backends.h"
#include "plugins/support/HitEvents.h"
#include "plugins/support/Oracles.h"

namespace hitstream::test {
namespace {
using namespace pixel;

/// The launches from the connections of one event to its cleaned tracks.
class Launches {
 public:
  struct Rooms {
    std::uint32_t perHit = 1000;
    std::uint32_t ntuplets = 100'000;
    std::uint32_t groupsPerShare = 1;
  };
  enum Overflow { None, PerHit, Ntuplets };

  Launches(const test::HitList& rows, const Parameters& parameters, Rooms rooms)
      : parameters_(parameters), rooms_(rooms), hits_(hitsOf(rows)) {}

  /// `expected` gives the fits. The result is empty after an overflow.
  TrackList run(std::vector<Triplet> connections, const TrackList& expected) {
    shuffle(connections, random_);
    const auto size = static_cast<std::uint32_t>(connections.size());
    const Walk walk = allocateWalk(size);
    for (const auto& [hits, pairs] : connections) {
      walk.graph.add(context_, Doublet::between(hits_, walk.paths.pairs, pairs[0], hits[0], hits[1]),
                     Doublet::between(hits_, walk.paths.pairs, pairs[1], hits[1], hits[2]));
    }
    const Cleaning cleaning{list<Candidate>(rooms_.ntuplets), junk<atomic::Key64>(2 * size),
                            filled(hits_.size(), atomic::Key64{0}), walk.paths.tracks, topology_.rounds()};
    link({walk.graph, walk.buckets, cleaning.bids});
    fishbone(walk.graph, parameters_.get("earlyFishbone", true) ? Fishbone::Pass::Early : Fishbone::Pass::SortOnly);
    const bool late = parameters_.get("lateFishbone", false);
    const CountPaths counting{walk, filled(1, 0U), late};
    launch(size, [&](std::uint32_t connection) { counting.count(context_, connection); });
    if (late) fishbone(walk.graph, Fishbone::Pass::Late);
    emit({walk});
    if (status_.overflowed != 0) return {};

    REQUIRE(walk.paths.tracks.size() == expected.size());
    nominate(walk.paths, cleaning, expected);
    const Clean clean{cleaning, 0, Clean::stepsOf(cleaning)};
    for (unsigned step = 0; step < clean.endStep; ++step) {
      launch(cleaning.candidates.size(), [&](std::uint32_t i) { clean.take(step, cleaning.candidates[i]); });
    }
    return tracksOf(walk.paths.tracks);
  }

  bool ranOutOf(Overflow room) const { return status_.needed[room] != 0; }
  const SearchCounts& counts() const { return counts_; }

 private:
  template <class T>
  Span<T> filled(std::uint32_t size, T value) {
    const auto values = std::make_shared<std::vector<T>>(size, value);
    memory_.push_back(values);
    return {values->data(), size};
  }

  template <class T>
  Span<T> junk(std::uint32_t size) {
    T value;
    std::memset(static_cast<void*>(&value), 0x5a, sizeof(T));
    return filled(size, value);
  }

  template <class T>
  List<T> list(std::uint32_t capacity) {
    return {junk<T>(capacity).data(), filled(1, 0U).data(), capacity};
  }

  /// As on the device, it does nothing after an overflow.
  template <class F>
  void launch(std::uint32_t threads, F f) {
    if (status_.overflowed != 0) return;
    std::vector<std::uint32_t> order(threads);
    std::iota(order.begin(), order.end(), 0);
    shuffle(order, random_);
    std::ranges::for_each(order, f);
  }

  Hits hitsOf(const test::HitList& rows) {
    const auto size = static_cast<std::uint32_t>(rows.size());
    const Hits hits{list<HitPosition>(size), list<HitShape>(size), {}, {}, junk<std::uint32_t>(kLayers + 1)};
    hits.positions.resize(size);
    std::ranges::transform(rows, hits.positions.data(), &Hit::position);
    std::ranges::transform(rows, hits.shapes.data(), &Hit::shape);
    for (unsigned layer = 0; layer <= kLayers; ++layer) {
      hits.layerStart[layer] =
          static_cast<std::uint32_t>(std::ranges::lower_bound(rows, layer, {}, &Hit::layer) - rows.begin());
    }
    return hits;
  }

  Walk allocateWalk(std::uint32_t connections) {
    const Geometry::View geometry = shiftedDetector().geometry.view();
    const std::uint32_t room = rooms_.ntuplets;
    const std::uint32_t groups = kStartShares * rooms_.groupsPerShare;
    return {
        {hits_,
         topology_.view().pairs,
         minHits_ - 1,
         {parameters_.get("gapTest", false), geometry.ladders, geometry.positiveDiskZ, geometry.negativeDiskZ,
          shiftedDetector().beamSpot.position},
         {list<Ntuplet>(room), list<TrackStatus>(room), list<TrackFit>(room)},
         {junk<FitTask>(room), filled(2, 0U)},
         {room, Ntuplets},
         room},
        {list<Link>(connections),
         junk<Doublet>(2 * connections),
         junk<Node>(2 * connections),
         filled(hits_.size(), kNone),
         {connections, None},
         {rooms_.perHit, PerHit}},
        {junk<std::uint32_t>(groups * Buckets::kPerGroup), junk<Buckets::Counts>(groups), junk<std::uint32_t>(groups)},
        junk<Start>(connections)};
  }

  void link(const LinkDoublets& kernel) {
    launch(kernel.buckets.size(), [&](std::uint32_t bucket) { kernel.buckets.clear(bucket); });
    std::vector<std::uint32_t> chosen(kernel.graph.places());
    launch(kernel.graph.places(), [&](std::uint32_t place) { chosen[place] = kernel.merge(context_, place); });
    launch(kernel.graph.links.size(), [&](std::uint32_t i) { kernel.graph.link(i, chosen[2 * i], chosen[2 * i + 1]); });
  }

  void fishbone(const Graph& graph, Fishbone::Pass pass) {
    const Fishbone kernel{graph, pass, parameters_.get("fishboneCos2", 0.99999F), {&counts_, 1}};
    launch(graph.places(), [&](std::uint32_t place) { kernel.judge(context_, place); });
  }

  void emit(const EmitPaths& kernel) {
    const Span<std::uint32_t> groups = kernel.walk.buckets.groupPaths;
    std::vector<std::uint32_t> before(groups.size() + 1);
    std::inclusive_scan(groups.begin(), groups.end(), before.begin() + 1);
    if (status_.overflowed != 0 || !kernel.makeRoom(context_, before.back(), true)) return;
    launch(kernel.walk.graph.links.size(), [&](std::uint32_t connection) { kernel.emit(connection, before.data()); });
  }

  /// Stands in for the fit.
  void nominate(const Paths& paths, const Cleaning& cleaning, const TrackList& expected) {
    Fitting fitting{};
    fitting.candidates = cleaning.candidates;
    launch(paths.queue.size(), [&](std::uint32_t i) {
      const FitTask& task = paths.queue[i];
      const TrackFit& fit = paths.tracks.fits[i] = expected.at(task.track).fit;
      const bool loose = task.doomed == 0 && passesCuts(expected[task.track], parameters_);
      paths.tracks.statuses[task.track] = {loose ? Quality::Loose : Quality::Bad, i};
      if (loose) fitting.nominate(task, fit.tip);
    });
  }

  static TrackList tracksOf(const Tracks& found) {
    TrackList tracks;
    for (std::uint32_t i = 0; i < found.size(); ++i) {
      Track track{found.fit(i), {}, found.ntuplets[i].size(), found.quality(i), found.statuses[i].fitted()};
      for (unsigned k = 0; k < track.size; ++k) track.hits.at(k) = found.ntuplets[i][k];
      tracks.push_back(track);
    }
    return tracks;
  }

  const Parameters& parameters_;
  Rooms rooms_;
  unsigned minHits_ = parameters_.get("minHits", 3U);
  LayerPairs topology_{standardPairs({minHits_ == 3, true, minHits_ == 3})};
  Random random_{rooms_.groupsPerShare, 0};
  std::vector<std::shared_ptr<void>> memory_;
  EventStatus status_{};
  KernelContext context_{&status_, 1};
  SearchCounts counts_{};
  Hits hits_;
};

/// The oracle's tracks, with the CPU's fits.
TrackList oracleOf(const test::HitList& event, const Parameters& parameters, Workload& workload) {
  const Results results = reconstruct({}, shiftedDetector(), std::vector<test::HitList>{event}, {.tracks = parameters});
  return expectedTracks(shiftedDetector(), event, results.events[0].tracks, parameters, workload);
}

}  // namespace

TEST_CASE("the GPU's graph, fishbone, paths and cleaning give the oracle's tracks on the host") {
  std::vector<test::HitList> events = mixedEvents(40);
  events.push_back(eventOf(70, {{12, {0, 0.03, 1.48, 0.04, 0.1, 1}}, {12, {3, 0.03, -1.48, 0.04, 0.1, 1}}}));
  events.push_back(eventOf(50, {{30, {1, 0.02, 0.2, 0.1, 0.1, 2}}}));
  const std::vector<Parameters> variants{{},
                                         {{"minHits", 4}},
                                         {{"earlyFishbone", false}, {"lateFishbone", true}, {"gapTest", true}},
                                         {{"earlyFishbone", false}, {"lateFishbone", true}},
                                         {{"fishboneCos2", 0.999}}};
  Workload workload;
  std::size_t longest = 0;
  for (std::size_t v = 0; v < variants.size(); ++v) {
    for (std::size_t e = 0; e < events.size(); ++e) {
      INFO("variant " << v << ", event " << e);
      const std::size_t killedBefore = workload.killedEarly;
      const Outcome expected{.tracks = oracleOf(events[e], variants[v], workload)};
      longest += std::ranges::count(expected.tracks, kMaxHitsPerTrack, &Track::size);
      for (const std::uint32_t groups : {1U, Buckets::kMaxGroupsPerShare}) {
        Launches launches(events[e], variants[v], {.groupsPerShare = groups});
        CHECK(difference({.tracks = launches.run(workload.connections, expected.tracks)}, expected) == "");
        CHECK(launches.counts().killed == workload.killedEarly - killedBefore);
      }
    }
  }
  CHECK(std::min({longest, workload.killedEarly, workload.killedLate, workload.shorter, workload.sharingDoublet,
                  workload.sharingHit}) > 0);
}

TEST_CASE("the GPU's graph and paths run out of room exactly at their limits on the host") {
  const test::HitList event = eventOf(61, {{10, {2, 0.001, 0.5, 0.001, 0, 20}}});
  const Parameters parameters{{"earlyFishbone", false}};
  Workload workload;
  const TrackList expected = oracleOf(event, parameters, workload);
  const auto ranOut = [&](Launches::Rooms rooms, Launches::Overflow room) {
    Launches launches(event, parameters, rooms);
    launches.run(workload.connections, expected);
    return launches.ranOutOf(room);
  };
  const auto ntuplets = static_cast<std::uint32_t>(expected.size());
  CHECK_FALSE(ranOut({.ntuplets = ntuplets}, Launches::Ntuplets));
  CHECK(ranOut({.ntuplets = ntuplets - 1}, Launches::Ntuplets));

  std::vector<std::set<std::uint32_t>> ending(event.size());
  for (const auto& [hits, pairs] : workload.connections) {
    ending[hits[1]].insert(hits[0]);
    ending[hits[2]].insert(hits[1]);
  }
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> successors;
  std::uint32_t most = 0;
  for (const auto& [hits, pairs] : workload.connections) most = std::max(most, ++successors[{hits[0], hits[1]}]);
  for (const auto& inner : ending) most = std::max(most, static_cast<std::uint32_t>(inner.size()));
  CHECK_FALSE(ranOut({.perHit = most}, Launches::PerHit));
  CHECK(ranOut({.perHit = most - 1}, Launches::PerHit));
}

}  // namespace hitstream::test
