#include <fmt/ranges.h>

#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/compare/HistogramFile.h"
#include "hitstream/cli/tools/merge/Merge.h"
#include "hitstream/cli/tools/merge/Shards.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/results/HistogramRecord.h"

namespace hitstream::merge {
namespace {
using compare::Histogram;
using results::HistogramRecord;

std::string sumOfHistograms(const std::vector<std::filesystem::path>& paths) {
  std::vector<Histogram> sums = compare::HistogramFile(paths.front()).histograms;
  for (const std::filesystem::path& path : std::span(paths).subspan(1)) {
    const std::vector<Histogram> more = compare::HistogramFile(path).histograms;
    const auto [ours, theirs] = std::ranges::mismatch(sums, more, {}, &Histogram::head, &Histogram::head);
    if (ours != sums.end() || theirs != more.end()) {
      throw InputError("{} and {} differ in their histograms: '{}' against '{}'", paths.front().string(), path.string(),
                       ours != sums.end() ? ours->head : "no more", theirs != more.end() ? theirs->head : "no more");
    }
    for (std::size_t i = 0; i < sums.size(); ++i) {
      for (std::size_t bin = 0; bin < sums[i].bins.size(); ++bin) {
        if (__builtin_add_overflow(sums[i].bins[bin], more[i].bins[bin], &sums[i].bins[bin])) {
          throw InputError("{}: a bin of '{}' overflows", path.string(), sums[i].head);
        }
      }
    }
  }
  std::string text;
  for (const Histogram& sum : sums) text += fmt::format("{} {}\n", sum.head, fmt::join(sum.bins, " "));
  return text;
}

/// Those of the files that have a record.
std::vector<Shard> recordedShards(const std::vector<std::filesystem::path>& paths) {
  std::vector<Shard> shards;
  for (const std::filesystem::path& path : paths) {
    const auto record = HistogramRecord::read(path);
    if (!record) {
      report("Warning: there is no {}, so {} cannot be checked for overlaps, gaps or another job",
             HistogramRecord::placeFor(path).string(), path.string());
      continue;
    }
    const Coverage covered(record->made.coveredEvents.value_or(""));
    if (record->countedEvents != static_cast<std::int64_t>(covered.size())) {
      throw InputError("{} counts some events more than once, as after --warmupEvents: {} in all, but {} distinct",
                       path.string(), record->countedEvents, covered.size());
    }
    shards.push_back({path, covered, record->made});
  }
  return shards;
}

}  // namespace

void mergeHistogramFiles(const Request& request) {
  std::vector<std::filesystem::path> read = request.inputs;
  for (const std::filesystem::path& path : request.inputs) read.push_back(HistogramRecord::placeFor(path));
  const std::filesystem::path recordPath = HistogramRecord::placeFor(request.output);
  checkOutputFile(request.output, read, request.overwrite);
  checkOutputFile(recordPath, read, request.overwrite);

  const std::string sum = sumOfHistograms(request.inputs);
  const std::vector<Shard> shards = recordedShards(request.inputs);
  const results::Provenance whole = shards.empty() ? results::Provenance{} : joinProvenance(shards);
  if (shards.size() == request.inputs.size()) {
    reportGaps(whole, request.refuseGaps);
    const Coverage covered = joinCoverage(shards);
    HistogramRecord{whole, static_cast<std::int64_t>(covered.size())}.writeWith(request.output, sum);
    report("Merged {} files into {}: events {}", shards.size(), request.output.string(), covered.brief());
    return;
  }
  if (request.refuseGaps) throw InputError("--refuseGaps needs the record of every histogram file");
  OutputFile file(request.output);
  file.write(sum);
  file.commit();
  std::filesystem::remove(recordPath);
  report("Merged {} files into {}", request.inputs.size(), request.output.string());
}

}  // namespace hitstream::merge
