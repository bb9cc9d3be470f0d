#include "TrackFinder.h"

#include <algorithm>
#include <bit>

#include "clean/cpu/CleanOnHost.h"
#include "clean/gpu/Clean.h"
#include "fit/cpu/FitOnHost.h"
#include "fit/gpu/FitOnDevice.h"
#include "graph/cpu/PathsOnHost.h"
#include "graph/gpu/Fishbone.h"
#include "graph/gpu/LinkDoublets.h"
#include "graph/gpu/Walk.h"
#include "hitstream/framework/Plugin.h"
#include "search/cpu/ConnectOnHost.h"
#include "search/gpu/Connect.h"

namespace hitstream::pixel {

void TrackFinder::produce(Step& step) const {
  const Hits& hits = step.get(hits_);
  if (hits.layerStart.size() != kLayers + 1) {
    throw InputError("the hits have {} starts of layers, but the track finder needs {}", hits.layerStart.size(),
                     kLayers + 1);
  }
  if (hits.capacity() > kMaxHits) throw EventRefused("it has room for more than {} hits", kMaxHits);
  const Geometry::View geometry = step.get(geometry_);
  const LayerPairs::View topology = step.get(*topology_);
  const std::uint64_t guess = guess_.forHits(hits.capacity());
  const Room linkRoom = step.room(connections_, guess);
  const Room trackRoom = step.room(ntuplets_, guess);
  guess_.learn(guess, std::max(linkRoom.size, trackRoom.size));

  const auto ntuplets = step.list<Ntuplet>(trackRoom.size);
  const Tracks& tracks =
      step.put(tracks_, {ntuplets, step.column<TrackStatus>(ntuplets), step.list<TrackFit>(trackRoom.size),
                         ntuplets.data(), hits.id, settings_.mostFitHits});
  const GapTest gapTest{settings_.gapTest, geometry.ladders, geometry.positiveDiskZ, geometry.negativeDiskZ,
                        step.host(beamSpot_).position};
  const FitQueue queue{step.allocate<FitTask>(trackRoom.size), step.zeroed<std::uint32_t>(2)};
  const auto candidates = step.list<Candidate>(trackRoom.size);
  const double field = settings_.field;
  const Stages stages{
      {hits, topology, settings_.doublets, settings_.connections, linkRoom, step.room(combinations_, kCeiling)},
      step.room(doubletsPerHit_, kCeiling),
      step.put(counts_, step.zeroed<SearchCounts>(1)),
      {hits, topology.pairs, settings_.minHits - 1, gapTest, tracks, queue, trackRoom, ntuplets_.info().limit},
      {hits, geometry.modules, queue, field, 1 / field, settings_.mostFitHits, settings_.quality, tracks, candidates},
      {candidates, step.allocate<atomic::Key64>(2 * linkRoom.size), step.allocate<atomic::Key64>(hits.capacity()),
       tracks, topology_->host().rounds()}};
  if (step.backend() == Backend::Cpu) return launchOnHost(step, stages);

  const std::uint32_t scale = scale_.forWork(guess);
  launchPaths(step, stages, launchSearch(step, stages, scale), scale);
  launchFit(step, stages.fitting, scale);
  launchCleaning(step, stages.cleaning, scale);
}

void TrackFinder::launchOnHost(Step& step, const Stages& stages) const {
  const std::uint32_t room = stages.search.connections.size;
  const List<Connection> connections(step.allocate<Connection>(room).data(), &stages.counts.data()->connections, room);
  step.launch({}, ConnectOnHost{stages.search, connections});
  step.launch({}, PathsOnHost{connections, stages.paths, settings_.fishbone, stages.perHit, stages.counts});
  step.launch({}, FitOnHost{stages.fitting, settings_.fitMethod});
  step.launch({}, CleanOnHost{stages.cleaning});
}

Graph TrackFinder::launchSearch(Step& step, const Stages& stages, std::uint32_t scale) {
  const Search& search = stages.search;
  const Room room = search.connections;
  const Graph graph{{step.allocate<Link>(room.size).data(), &stages.counts.data()->connections, room.size},
                    step.allocate<Doublet>(2 * room.size),
                    step.allocate<Node>(2 * room.size),
                    step.allocate<std::uint32_t>(search.hits.capacity()),
                    room,
                    stages.perHit};
  const std::uint32_t lists = search.topology.lists.size();
  const std::uint32_t places = SortedHits::placesFor(search.hits.capacity(), lists);
  const SortedHits sorted{step.allocate<HitCouple>(places / 2), step.allocate<ListedHit>(places),
                          step.allocate<std::uint32_t>(lists * (PhiBins::kCount + 1))};
  step.launch({lists + 1}, SortHits{search, sorted, graph.ending});
  // The hits grow about as the root of the combinations.
  step.launch({Connect::kBlocks << std::bit_width(scale) / 2}, Connect{search, sorted, graph});
  return graph;
}

void TrackFinder::launchPaths(Step& step, const Stages& stages, const Graph& graph, std::uint32_t scale) const {
  const std::uint32_t groups = kStartShares * std::min(scale, Buckets::kMaxGroupsPerShare);
  const Buckets buckets{step.allocate<std::uint32_t>(groups * Buckets::kPerGroup),
                        step.allocate<Buckets::Counts>(groups), step.allocate<std::uint32_t>(groups)};
  const Walk walk{stages.paths, graph, buckets, step.allocate<Start>(graph.room.size)};
  const auto fishbone = [&](Fishbone::Pass pass) {
    step.launch({Fishbone::kBlocks * scale}, Fishbone{graph, pass, settings_.fishbone.minCos2, stages.counts});
  };
  step.launch({LinkDoublets::kBlocks * scale}, LinkDoublets{graph, buckets, stages.cleaning.bids});
  fishbone(settings_.fishbone.early ? Fishbone::Pass::Early : Fishbone::Pass::SortOnly);
  step.launch({CountPaths::kBlocks * scale}, CountPaths{walk, step.zeroed<std::uint32_t>(1), settings_.fishbone.late});
  if (settings_.fishbone.late) fishbone(Fishbone::Pass::Late);
  step.launch({EmitPaths::kBlocks * scale}, EmitPaths{walk});
}

void TrackFinder::launchFit(Step& step, const Fitting& fitting, std::uint32_t scale) const {
  const Blocks blocks{BrokenLineFit::kBlocks * scale};
  if (settings_.fitMethod == FitMethod::Riemann) {
    step.launch(blocks, RiemannFit{fitting});
  } else if (fitting.mostHits > 4) {
    step.launch(blocks, LongBrokenLineFit{fitting});
  } else {
    step.launch(blocks, BrokenLineFit{fitting});
  }
}

void TrackFinder::launchCleaning(Step& step, const Cleaning& cleaning, std::uint32_t scale) {
  // Up to here, the further launches cost more than the further blocks save.
  constexpr std::uint32_t kLargestScaleInOneLaunch = 2;
  const std::uint32_t steps = Clean::stepsOf(cleaning);
  if (scale <= kLargestScaleInOneLaunch) return step.launch({}, Clean{cleaning, 0, steps});
  for (std::uint32_t i = 0; i < steps; ++i) step.launch({4 * scale}, Clean{cleaning, i, i + 1});
}

}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::TrackFinder>("TrackFinder",
                                              "finds ntuplets of hits, fits them and removes duplicates");
}
