#include "plugins/support/Chain.h"

#include <algorithm>

#include "hitstream/device/Gpus.h"
#include "hitstream/device/HostDriver.h"
#include "hitstream/framework/EventProcessor.h"
#include "hitstream/framework/Registry.h"
#include "hitstream/phase1/RawFile.h"

namespace hitstream::test {
namespace {
using namespace pixel;

/// What a chain shares with its modules.
struct Exchange {
  const Detector* detector = nullptr;
  const Events* events = nullptr;
  std::vector<Outcome> outcomes;
};

/// That of the chain under construction. A module's constructor takes no arguments.
Exchange*& newestExchange() {
  static Exchange* exchange = nullptr;
  return exchange;
}

struct DetectorConditions : Module {
  Provides<FedList> feds = provided();
  Provides<CablingMap> cabling = provided();
  Provides<Gains> gains = provided();
  Provides<Geometry> geometry = provided();
  Provides<BeamSpot> beamSpot = provided();
  const Detector* detector = newestExchange()->detector;

  void begin() override {
    feds.set(detector->feds);
    cabling.set(detector->cabling);
    gains.set(detector->gains);
    geometry.set(detector->geometry);
    beamSpot.set(detector->beamSpot);
  }
};

template <class Event>
struct Feed : Source {
  const Exchange* exchange = newestExchange();

  std::optional<std::uint64_t> size() const override { return events().size(); }
  EventId identify(std::uint64_t ordinal) const override { return {ordinal + 1, ordinal}; }
  const std::vector<Event>& events() const { return std::get<std::vector<Event>>(*exchange->events); }
};

struct RawFeed : Feed<RawBytes> {
  Writes<RawEvent> raw = output("raw");

  void produce(Step& step) const {
    ByteReader reader("the test's events", std::as_bytes(std::span(events()[step.event().entry])));
    step.put(raw, RawEvent::read(reader, step.event().number));
  }
};

std::uint32_t* uploadCounter(Step& step, std::size_t size) {
  const auto counter = step.upload<std::uint32_t>(1);
  counter.host[0] = static_cast<std::uint32_t>(size);
  return counter.device.data();
}

template <class Row, class Field>
auto uploadColumn(Step& step, const std::vector<Row>& rows, std::uint32_t* counter, Field field) {
  using T = std::decay_t<std::invoke_result_t<Field, const Row&>>;
  const auto column = step.upload<T>(static_cast<std::uint32_t>(rows.size()));
  for (std::size_t i = 0; i < rows.size(); ++i) column.host[i] = std::invoke(field, rows[i]);
  return List<T>(column.device.data(), counter, column.device.size());
}

struct HitFeed : Feed<HitList> {
  Writes<Hits> hits = output("hits");

  void produce(Step& step) const {
    const HitList& rows = events()[step.event().entry];
    const unsigned layers = std::max(kLayers, rows.empty() ? 0 : rows.back().layer + 1);
    const auto layerStart = step.upload<std::uint32_t>(layers + 1);
    for (unsigned layer = 0; layer <= layers; ++layer) {
      layerStart.host[layer] =
          static_cast<std::uint32_t>(std::ranges::lower_bound(rows, layer, {}, &Hit::layer) - rows.begin());
    }
    std::uint32_t* counter = uploadCounter(step, rows.size());
    step.put(hits, {uploadColumn(step, rows, counter, &Hit::position), uploadColumn(step, rows, counter, &Hit::shape),
                    uploadColumn(step, rows, counter, &Hit::local), uploadColumn(step, rows, counter, &Hit::charge),
                    layerStart.device});
  }
};

struct TrackFeed : Feed<TrackList> {
  Writes<Tracks> tracks = output("tracks");

  void produce(Step& step) const {
    const TrackList& rows = events()[step.event().entry];
    const auto ntuplet = [](const Track& track) {
      Ntuplet packed;
      for (unsigned i = 0; i < track.size; ++i) packed.append(track.hits[i]);
      return packed;
    };
    const auto status = [&](const Track& track) {
      return TrackStatus(track.quality, static_cast<std::uint32_t>(&track - rows.data()));
    };
    std::uint32_t* counter = uploadCounter(step, rows.size());
    step.put(tracks, {uploadColumn(step, rows, counter, ntuplet), uploadColumn(step, rows, counter, status),
                      uploadColumn(step, rows, counter, &Track::fit)});
  }
};

struct Collector : Module {
  Exchange* exchange = newestExchange();

  Outcome& outcomeOf(const Step& step) const { return exchange->outcomes[step.event().entry]; }
};

/// Throws unless `starts` gives the first row of each key, and then the number of rows.
template <class Row, class Key>
void checkStarts(const char* what, Span<std::uint32_t> starts, const std::vector<Row>& rows, Key key) {
  for (std::uint32_t i = 0; i < starts.size(); ++i) {
    if (starts[i] != std::ranges::lower_bound(rows, i, {}, key) - rows.begin()) {
      throw Error("the start of {} {} is wrong", what, i);
    }
  }
}

struct HitCollector : Collector {
  Reads<FragmentErrors> fragmentErrors = input("fragmentErrors");
  Reads<Arrived<Digis>> digis = input("digis");
  Reads<Arrived<Clusters>> clusters = input("clusters");
  Reads<Arrived<Hits>> hits = input("hits");
  Needs<Geometry> geometry = condition();

  void produce(Step& step) const {
    Outcome& outcome = outcomeOf(step);
    outcome.fragmentErrors = step.get(fragmentErrors);
    const Digis& unpacked = *step.get(digis);
    outcome.digis.assign(unpacked.digis.begin(), unpacked.digis.end());
    outcome.errors.assign(unpacked.errors.begin(), unpacked.errors.end());
    std::ranges::sort(outcome.errors, {}, &WordError::position);

    const Clusters& clustered = *step.get(clusters);
    outcome.counts = clustered.counts[0];
    outcome.clusters.assign(clustered.clusters.begin(), clustered.clusters.end());
    checkStarts("module", clustered.moduleStart, outcome.clusters, &Cluster::module);

    const Hits& found = *step.get(hits);
    const auto& firstModules = step.host(geometry).layerStart;
    for (std::uint32_t i = 0; i < found.size(); ++i) {
      const auto layer = std::ranges::upper_bound(firstModules, found.shapes[i].module) - firstModules.begin() - 1;
      outcome.hits.push_back(
          {found.positions[i], found.locals[i], found.shapes[i], found.charges[i], static_cast<std::uint32_t>(layer)});
    }
    checkStarts("layer", found.layerStart, outcome.hits, &Hit::layer);
  }
};

struct TrackCollector : Collector {
  Reads<Arrived<Tracks>> tracks = input("tracks");

  void produce(Step& step) const {
    const Tracks& found = *step.get(tracks);
    for (std::uint32_t i = 0; i < found.size(); ++i) {
      Track track{found.fit(i), {}, found.ntuplets[i].size(), found.quality(i), found.statuses[i].fitted()};
      for (unsigned k = 0; k < track.size; ++k) track.hits.at(k) = found.ntuplets[i][k];
      outcomeOf(step).tracks.push_back(track);
    }
  }
};

struct VertexCollector : Collector {
  Reads<Arrived<Vertices>> vertices = input("vertices");

  void produce(Step& step) const {
    const Vertices& found = *step.get(vertices);
    Outcome& outcome = outcomeOf(step);
    outcome.vertices.assign(found.vertices.begin(), found.vertices.end());
    outcome.bySumPt2.assign(found.bySumPt2.begin(), found.bySumPt2.end());
    outcome.vertexTracks.assign(found.tracks.begin(), found.tracks.end());
  }

  void skip(Step& step, Skipped why) const { outcomeOf(step).refused = why == Skipped::Refused; }
};

Registry makeRegistry(const std::filesystem::path& stages) {
  Registry registry;
  for (const char* file : {"raw-to-cluster.so", "rechit.so", "ntuplet.so", "vertex.so"}) {
    registry.loadPlugin((stages.empty() ? Registry::standardDirectory() : stages) / file);
  }
  for (const char* file : {"refinement.so", "transfer.so"}) registry.loadPlugin(Registry::standardDirectory() / file);
  registry.add<DetectorConditions>("DetectorConditions", "");
  registry.add<RawFeed>("RawFeed", "");
  registry.add<HitFeed>("HitFeed", "");
  registry.add<TrackFeed>("TrackFeed", "");
  registry.add<HitCollector>("HitCollector", "");
  registry.add<TrackCollector>("TrackCollector", "");
  registry.add<VertexCollector>("VertexCollector", "");
  return registry;
}

Job makeJob(const Settings& settings, const Events& kind) {
  Job job;
  const auto add = [&](const char* type, const Parameters& parameters = {}) {
    job.push_back({type, type, parameters});
  };
  add(std::array{"RawFeed", "HitFeed", "TrackFeed"}.at(kind.index()));
  add("DetectorConditions");
  if (std::holds_alternative<std::vector<RawBytes>>(kind)) {
    add("RawToCluster", settings.clusters);
    for (const char* type : {"RecHits", "DigisToHost", "ClustersToHost", "HitsToHost", "HitCollector"}) add(type);
  }
  if (!std::holds_alternative<std::vector<TrackList>>(kind)) {
    add("TrackFinder", settings.tracks);
    if (settings.selection) {
      job.back().outputs["tracks"] = "candidates";
      add("TrackSelector", *settings.selection);
    }
    for (const char* type : {"TracksToHost", "TrackCollector"}) add(type);
  }
  add(settings.vertexFinder, settings.vertices);
  for (const char* type : {"VerticesToHost", "VertexCollector"}) add(type);
  return job;
}

}  // namespace

struct Chain::State {
  Exchange exchange;
  std::shared_ptr<Device> device;
  std::optional<EventProcessor> processor;

  Results process(const Events& events, bool warmUp) {
    const std::size_t size = std::visit([](const auto& list) { return list.size(); }, events);
    exchange.events = &events;
    exchange.outcomes.assign(size, {});
    const Tally tally = processor->run({.events = size, .warmUp = warmUp}).tally;
    if (tally.events != size) throw Error("{} of {} events were processed", tally.events, size);
    return {std::move(exchange.outcomes), tally.redone};
  }
};

Chain::Chain(const Detector& detector, const Settings& settings, const Execution& execution, const Events& kind)
    : state_(std::make_unique<State>()) {
  state_->exchange = {&detector, &kind, {}};
  newestExchange() = &state_->exchange;
  state_->device = std::make_shared<Device>(execution.backend == Backend::Cpu ? makeHostDriver() : makeCudaDriver(0),
                                            execution.allocator);
  state_->processor.emplace(makeRegistry(execution.plugins), makeJob(settings, kind),
                            ProcessorOptions{.threads = execution.threads,
                                             .slots = std::vector(execution.streams, state_->device),
                                             .batchSize = execution.batchSize,
                                             .launch = {execution.mode}});
}

Chain::~Chain() = default;

Results Chain::warmUp(const Events& events) { return state_->process(events, true); }

Results Chain::run(const Events& events) {
  Results results = state_->process(events, false);
  state_->processor->finish();
  state_->processor.reset();
  state_->device->shutDown();
  return results;
}

}  // namespace hitstream::test
