#include <optional>
#include <variant>

#include "hitstream/framework/Plugin.h"
#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/phase1/ExpectedCounts.h"
#include "hitstream/results/TableModule.h"
#include "hitstream/tracker/DeadRegions.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {
namespace {

template <class T>
constexpr const char* kLabel = nullptr;
template <>
constexpr const char* kLabel<Digis> = "digis";
template <>
constexpr const char* kLabel<Clusters> = "clusters";
template <>
constexpr const char* kLabel<Hits> = "hits";
template <>
constexpr const char* kLabel<Vertices> = "vertices";
template <>
constexpr const char* kLabel<TrackHits> = "trackHits";

/// Gives host modules a product, as an Arrived<T> with the same label.
template <class T>
struct ToHost : Module {
  Reads<T> onDevice = input(kLabel<T>);
  Writes<Arrived<T>> onHost = output(kLabel<T>);

  Pending<T> acquire(Step& step) const { return step.download(onDevice); }
  void produce(Step& step, Arrived<T> product) const { step.put(onHost, product); }
};

/// Gives an Arrived<Tracks>, or only an Arrived<LooseTracks>.
class TracksToHost : public Module {
 public:
  using Download = std::variant<Pending<Tracks>, Pending<LooseTracks>>;

  TracksToHost() {
    if (parameter<std::string>("quality", "all", results::aboutQuality()) == "loose") {
      loose_.emplace(output("tracks"));
    } else {
      all_.emplace(output("tracks"));
    }
  }

  Download acquire(Step& step) const {
    return loose_ ? Download(downloadLoose(step, step.get(onDevice_))) : Download(step.download(onDevice_));
  }

  void produce(Step& step, Download download) const {
    if (all_) step.put(*all_, detail::Arrival::of(std::get<Pending<Tracks>>(download)));
    if (loose_) step.put(*loose_, detail::Arrival::of(std::get<Pending<LooseTracks>>(download)));
  }

 private:
  Reads<Tracks> onDevice_ = input("tracks");
  std::optional<Writes<Arrived<Tracks>>> all_;
  std::optional<Writes<Arrived<LooseTracks>>> loose_;
};

/// Gives a standard table that is more than the columns of one product, under its name.
template <const std::string_view& Name>
class TableMaker : public results::TableModule {
 public:
  TableMaker() : TableModule({std::string(Name)}, Keep::Nothing) {
    table_.port().layout = results::findStandardTable(Name)->layout;
  }

  void produce(Step& step) const { step.put(table_, std::move(tablesOf(step).front())); }

 private:
  Writes<Table> table_ = output(std::string(Name));
};

constexpr std::string_view kEvents = "events";
constexpr std::string_view kTracks = "tracks";
constexpr std::string_view kClusters = "clusters";
constexpr std::string_view kDigis = "digis";
constexpr std::string_view kErrors = "errors";
constexpr std::string_view kTrackHits = results::kTrackHitsTable;

template <>
constexpr const char* kLabel<HitLabels> = "hits";
template <>
constexpr const char* kLabel<DeadRegions> = "dead";

/// Stands in for a module that would know of some.
template <class T>
struct None : Module {
  Writes<T> product = output(kLabel<T>);

  void produce(Step& step) const { step.put(product, {}); }
};

struct Counter : Module {
  Reads<Arrived<Tracks>> tracks = input("tracks");
  Reads<Arrived<Vertices>> vertices = input("vertices");
  Reads<Arrived<Span<ClusterCounts>>> clusterCounts = input("clusters");
  Writes<EventCounts> counts = output("counts");

  void produce(Step& step) const {
    const ClusterCounts found = (*step.get(clusterCounts))[0];
    step.put(counts,
             {found.modules, found.digis, found.clusters, step.get(tracks)->size(), step.get(vertices)->size()});
  }
};

struct ClusterCountsToHost : Module {
  Reads<Clusters> clusters = input("clusters");
  Writes<Arrived<Span<ClusterCounts>>> onHost = output("clusters");

  Pending<Span<ClusterCounts>> acquire(Step& step) const { return step.download(step.get(clusters).counts); }
  void produce(Step& step, Arrived<Span<ClusterCounts>> counts) const { step.put(onHost, counts); }
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  using namespace hitstream::pixel;
  registry.addHelper<ToHost<Digis>>("DigisToHost", "downloads the digis and the unpacking errors", "digisToHost");
  registry.addHelper<ToHost<Clusters>>("ClustersToHost", "downloads the clusters", "clustersToHost");
  registry.addHelper<ToHost<Hits>>("HitsToHost", "downloads the hits", "hitsToHost");
  registry.addHelper<TracksToHost>("TracksToHost", "downloads the tracks", "tracksToHost");
  registry.addHelper<ToHost<Vertices>>("VerticesToHost", "downloads the vertices", "verticesToHost");
  registry.addHelper<ClusterCountsToHost>("ClusterCountsToHost", "downloads the numbers of modules, digis and clusters",
                                          "clusterCountsToHost");
  registry.addHelper<Counter>("Counter", "gathers the five counts by which an event is validated", "counts");
  registry.addHelper<TableMaker<kEvents>>("EventsTable", "gives an event's counts as a table", "eventsTable");
  registry.addHelper<TableMaker<kTracks>>("TracksTable", "gives the tracks as a table, with vertices", "tracksTable");
  registry.addHelper<TableMaker<kClusters>>("ClustersTable", "gives the clusters as a table", "clustersTable");
  registry.addHelper<TableMaker<kDigis>>("DigisTable", "gives the valid digis as a table", "digisTable");
  registry.addHelper<TableMaker<kErrors>>("ErrorsTable", "gives the unpacking errors as a table", "errorsTable");
  registry.addHelper<ToHost<TrackHits>>("TrackHitsToHost", "downloads the lists of the tracks' hits",
                                        "trackHitsToHost");
  registry.addHelper<TableMaker<kTrackHits>>("TrackHitsTable", "gives the tracks' hits as a table", "trackHitsTable");
  registry.addHelper<None<HitLabels>>("NoHitLabels", "says that the hits have no columns from a user's table",
                                      "noHitLabels");
  registry.addHelper<None<DeadRegions>>("NoDeadRegions", "says that no part of the detector is dead", "noDeadRegions");
}
