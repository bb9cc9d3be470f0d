#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/merge/Merge.h"
#include "hitstream/cli/tools/merge/Shards.h"
#include "hitstream/results/ResultReader.h"
#include "hitstream/results/ResultWriter.h"

namespace hitstream::merge {
namespace {
using results::EventCursor;
using results::ResultReader;
using results::ResultWriter;

ResultWriter::Contents contentsOf(const ResultReader& file) {
  ResultWriter::Contents contents{};
  std::ranges::transform(results::tables(), contents.begin(),
                         [&](const results::TableInfo& table) { return !table.optional || file.has(table.name); });
  return contents;
}

void checkSameTables(const std::string& a, const ResultWriter::Contents& ofA, const std::string& b,
                     const ResultWriter::Contents& ofB) {
  for (std::size_t i = 0; i < ofA.size(); ++i) {
    if (ofA[i] == ofB[i]) continue;
    throw InputError("{} and {} differ in their tables: only {} keeps {}", a, b, ofA[i] ? a : b,
                     results::tables()[i].name);
  }
}

Coverage coverageOf(const ResultReader& file, const std::string& path) {
  if (const auto& recorded = file.provenance().coveredEvents) return Coverage(*recorded);
  report("Warning: {} does not record the events that it covers, so any that a filter rejected count as gaps", path);
  Coverage covered;
  for (EventCursor events(file); const auto number = events.next(); events.take()) covered.add(*number);
  return covered;
}

/// An input file, which must give its events in order and within what it covers.
struct OpenResults {
  explicit OpenResults(const Shard& shard) : path(shard.path), events(ResultReader(shard.path)) {}

  /// Event by event, as a job does: the order in which the chunks fill decides their places in the file.
  void copy(std::uint64_t first, std::uint64_t last, ResultWriter& writer) {
    for (auto number = events.next(); number && *number <= last; number = events.next()) {
      if (*number < first) refuse(*number);
      writer.append(events.take());
      first = *number + 1;
    }
  }

  void close() {
    if (const auto number = events.next()) refuse(*number);
  }

  [[noreturn]] void refuse(std::uint64_t number) const {
    throw InputError("{}: event {} is there twice, out of order, or not among those that the file covers", path,
                     number);
  }

  std::string path;
  EventCursor events;
};

}  // namespace

void mergeResultFiles(const Request& request) {
  checkOutputFile(request.output, request.inputs, request.overwrite);
  const auto contents = contentsOf(ResultReader(request.inputs.front()));
  std::vector<Shard> shards;
  for (const std::filesystem::path& path : request.inputs) {
    const ResultReader file(path);
    checkSameTables(request.inputs.front(), contents, path, contentsOf(file));
    shards.push_back({path, coverageOf(file, path), file.provenance()});
  }
  const results::Provenance whole = joinProvenance(shards);
  reportGaps(whole, request.refuseGaps);

  ResultWriter writer(request.output, request.overwrite, contents);
  inEventOrder(
      shards, [](const Shard& shard) { return std::make_unique<OpenResults>(shard); },
      [&](OpenResults& file, std::uint64_t first, std::uint64_t last) { file.copy(first, last, writer); },
      [](OpenResults& file) { file.close(); });
  writer.commit(whole);
  report("Merged {} files into {}: events {}", shards.size(), request.output.string(), joinCoverage(shards).brief());
}

}  // namespace hitstream::merge
