#include "hitstream/framework/Plugin.h"
#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/phase1/ExpectedCounts.h"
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
constexpr const char* kLabel<Tracks> = "tracks";
template <>
constexpr const char* kLabel<Vertices> = "vertices";

/// Gives host modules a product, as an Arrived<T> with the same label.
template <class T>
struct ToHost : Module {
  Reads<T> onDevice = input(kLabel<T>);
  Writes<Arrived<T>> onHost = output(kLabel<T>);

  Pending<T> acquire(Step& step) const { return step.download(onDevice); }
  void produce(Step& step, Arrived<T> product) const { step.put(onHost, product); }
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
  registry.addHelper<ToHost<Tracks>>("TracksToHost", "downloads the tracks", "tracksToHost");
  registry.addHelper<ToHost<Vertices>>("VerticesToHost", "downloads the vertices", "verticesToHost");
  registry.addHelper<ClusterCountsToHost>("ClusterCountsToHost", "downloads the numbers of modules, digis and clusters",
                                          "clusterCountsToHost");
  registry.addHelper<Counter>("Counter", "gathers the five counts by which an event is validated", "counts");
}
