#include "app/run/StandardJob.h"

namespace hitstream {
namespace {

void addReconstruction(Job& job, const Options& options) {
  const Parameters data{{"data", options.data}};
  job.push_back({"FedListFile", "feds", data});
  job.push_back({"CablingFile", "cabling", data});
  job.push_back({"GainsFile", "gains", data});
  job.push_back({"GeometryFile", "geometry", data});
  job.push_back({"BeamSpotFile", "beamSpot", data});
  job.push_back({"RawToCluster", "clusters"});
  job.push_back({"RecHits", "hits"});
  job.push_back({"TrackFinder", "tracks"});
  job.push_back({"VertexFinder", "vertices"});
  job.push_back({"ErrorSummary", "errors"});
}

void addResults(Job& job, const Options& options) {
  const bool counts = options.validation || !options.csv.empty() || !options.writeExpected.empty();
  if (options.histogram) {
    job.push_back({"DigisToHost", "digisToHost"});
    job.push_back({"ClustersToHost", "clustersToHost"});
  }
  if (options.histogram || !options.csv.empty()) job.push_back({"HitsToHost", "hitsToHost"});
  if (options.transfer || options.histogram || counts) {
    job.push_back({"TracksToHost", "tracksToHost"});
    job.push_back({"VerticesToHost", "verticesToHost"});
  }
  if (counts) {
    job.push_back({"ClusterCountsToHost", "clusterCountsToHost"});
    job.push_back({"Counter", "counts"});
  }
  // A failed validation ends the job: the tables are still written, to show why, but the later files are not.
  if (!options.csv.empty()) job.push_back({"CsvOutput", "csv", {{"directory", options.csv}}});
  if (options.validation) job.push_back({"CountValidator", "validation", {{"data", options.data}}});
  if (options.histogram) {
    job.push_back({"Histograms", "histograms", {{"file", fmt::format("histograms_{}.txt", nameOf(options.program))}}});
  }
  if (!options.writeExpected.empty())
    job.push_back({"ExpectedOutput", "expected", {{"directory", options.writeExpected}}});
}

}  // namespace

Job standardJob(const Options& options) {
  Job job{{"RawSource",
           "source",
           {{"data", options.data}, {"events", options.events}, {"saveFailed", options.saveFailed}}}};
  if (options.empty) return job;
  addReconstruction(job, options);
  addResults(job, options);
  return job;
}

}  // namespace hitstream
