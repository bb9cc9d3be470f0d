#include "TrackFinder.h"

#include "Clean.h"
#include "Connect.h"
#include "Fishbone.h"
#include "OnHost.h"
#include "hitstream/framework/Plugin.h"

namespace hitstream::pixel {
namespace {

/// A generous guess at the connections and ntuplets of an event. Most are chance combinations, so their number grows
/// faster than that of the hits. The capacity of the hits is about a third above their number.
std::uint64_t expectedCombinations(std::uint64_t hitCapacity) {
  constexpr std::uint64_t kSquaredHitsPerCombination = 25'000;
  constexpr std::uint64_t kLargestGuess = 600'000;
  return std::min(kLargestGuess, 2048 + hitCapacity * hitCapacity / kSquaredHitsPerCombination);
}

}  // namespace

void TrackFinder::produce(Step& step) const {
  const Hits& hits = step.get(hits_);
  if (hits.capacity() > kMaxHits) throw EventRefused("it has room for more than {} hits", kMaxHits);
  const Geometry::View geometry = step.get(geometry_);
  const LayerPairs::View topology = step.get(*topology_);
  const Room linkRoom = step.room(connections_, expectedCombinations(hits.capacity()));
  const Room trackRoom = step.room(ntuplets_, expectedCombinations(hits.capacity()));

  const auto ntuplets = step.list<Ntuplet>(trackRoom.size);
  const Tracks& tracks = step.put(tracks_, {ntuplets, step.column<TrackStatus>(ntuplets),
                                            step.list<TrackFit>(trackRoom.size), ntuplets.data(), hits.id});
  const Span<SearchCounts> counts = step.put(counts_, step.zeroed<SearchCounts>(1));
  const List<Link> links(step.allocate<Link>(linkRoom.size).data(), &counts.data()->connections, linkRoom.size);
  const Graph graph{links,
                    step.allocate<Doublet>(2 * linkRoom.size),
                    step.allocate<Node>(2 * linkRoom.size),
                    step.allocate<atomic::Key64>(2 * linkRoom.size),
                    step.allocate<std::uint32_t>(hits.capacity()),
                    linkRoom,
                    step.room(doubletsPerHit_, kCeiling)};
  const Search search{hits,
                      topology,
                      settings_.doublets,
                      settings_.connections,
                      graph,
                      step.allocate<atomic::Key64>(hits.capacity()),
                      {step.allocate<std::uint32_t>(kBuckets), step.allocate<std::uint32_t>(kBuckets)},
                      step.room(combinations_, kCeiling)};
  const GapTest gapTest{settings_.gapTest, geometry.ladders, geometry.positiveDiskZ, geometry.negativeDiskZ,
                        step.host(beamSpot_).position};
  const Paths paths{hits,
                    topology.pairs,
                    graph,
                    settings_.minHits - 1,
                    gapTest,
                    search.buckets,
                    step.list<Start>(linkRoom.size),
                    step.allocate<std::uint32_t>(linkRoom.size),
                    tracks,
                    trackRoom};
  const FitQueue queue{step.allocate<FitTask>(trackRoom.size), step.zeroed<std::uint32_t>(2)};
  if (step.backend() == Backend::Cpu) {
    const List<Connection> connections(step.allocate<Connection>(linkRoom.size).data(), links.counter(), linkRoom.size);
    step.launch({}, ConnectOnHost{search, connections});
    step.launch({}, PathsOnHost{connections, paths, settings_.earlyFishbone, settings_.lateFishbone,
                                settings_.fishboneCos2, ntuplets_.info().limit, counts, queue});
  } else {
    launchSearch(step, search);
    step.launch({LinkDoublets::kBlocks}, LinkDoublets{graph});
    const auto fishbone = [&](Fishbone::Pass pass) {
      step.launch({Fishbone::kBlocks}, Fishbone{graph, pass, settings_.fishboneCos2, counts});
    };
    fishbone(settings_.earlyFishbone ? Fishbone::Pass::Early : Fishbone::Pass::SortOnly);
    step.launch({CountPaths::kBlocks}, CountPaths{paths, step.zeroed<std::uint32_t>(1), ntuplets_.info().limit});
    if (settings_.lateFishbone) fishbone(Fishbone::Pass::Late);
    step.launch({EmitPaths::kBlocks}, EmitPaths{paths, queue});
  }

  const double field = settings_.field;
  const auto candidates = step.list<Candidate>(trackRoom.size);
  launchFit(step, {hits, geometry.modules, topology.pairs, graph.nodes, queue, field, 1 / field, settings_.mostFitHits,
                   settings_.quality, tracks, candidates});
  step.launch({}, Clean{candidates, graph.bids, search.hitClaims, tracks});
}

void TrackFinder::launchSearch(Step& step, const Search& search) {
  const std::uint32_t lists = search.topology.lists.size();
  const std::uint32_t places = LayerPairs::kListsPerHit * search.hits.capacity() + lists * (SortedHits::kPadding + 1);
  const SortedHits sorted{step.allocate<HitCouple>(places / 2), step.allocate<ListedHit>(places),
                          step.allocate<std::uint32_t>(lists * (PhiBins::kCount + 1))};
  step.launch({lists + 1}, SortHits{search, sorted});
  step.launch({Connect::kBlocks}, Connect{search, sorted});
}

void TrackFinder::launchFit(Step& step, const Fitting& fitting) const {
  if (step.backend() == Backend::Cpu) {
    step.launch({}, FitOnHost{fitting, settings_.fitMethod});
  } else if (settings_.fitMethod == FitMethod::Riemann) {
    step.launch({RiemannFit::kBlocks}, RiemannFit{fitting});
  } else if (fitting.mostHits > 4) {
    step.launch({LongBrokenLineFit::kBlocks}, LongBrokenLineFit{fitting});
  } else {
    step.launch({BrokenLineFit::kBlocks}, BrokenLineFit{fitting});
  }
}

}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::TrackFinder>("TrackFinder",
                                              "finds ntuplets of hits, fits them and removes duplicates");
}
