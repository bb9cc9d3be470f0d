#include "app/run/StandardJob.h"

#include <fmt/ranges.h>

namespace hitstream {
namespace {

void addReconstruction(Job& job, const Options& options) {
  const Parameters data{{"data", options.data}};
  const bool raw = options.hits.empty();
  if (raw) {
    job.push_back({"FedListFile", "feds", data});
    job.push_back({"CablingFile", "cabling", data});
    job.push_back({"GainsFile", "gains", data});
  }
  job.push_back({"GeometryFile", "geometry", data});
  job.push_back({"BeamSpotFile", "beamSpot", data});
  if (raw) {
    job.push_back({"RawToCluster", "clusters"});
    job.push_back({"RecHits", "hits"});
  }
  job.push_back({"TrackFinder", "tracks"});
  job.push_back({"VertexFinder", "vertices"});
  if (raw) job.push_back({"ErrorSummary", "errors"});
}

void addResults(Job& job, const Options& options) {
  const auto keeps = [&](const char* what) { return options.keep.contains(what); };
  const bool counts =
      options.validation || !options.csv.empty() || !options.writeExpected.empty() || !options.output.empty();
  if (options.histogram || keeps("digis") || keeps("errors")) job.push_back({"DigisToHost", "digisToHost"});
  if (options.histogram || keeps("clusters")) job.push_back({"ClustersToHost", "clustersToHost"});
  if (options.histogram || !options.csv.empty() || keeps("hits")) job.push_back({"HitsToHost", "hitsToHost"});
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
  if (!options.output.empty()) {
    job.push_back({"Hdf5Output",
                   "output",
                   {{"file", options.output},
                    {"keep", fmt::format("{}", fmt::join(options.keep, ","))},
                    {"overwrite", options.overwrite},
                    {"data", options.data},
                    {"job", std::string()}}});
  }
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
  if (!options.hits.empty()) job = {{"HitsSource", "source", {{"file", options.hits}, {"events", options.events}}}};
  if (options.empty) return job;
  addReconstruction(job, options);
  addResults(job, options);
  return job;
}

}  // namespace hitstream
