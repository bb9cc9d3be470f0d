#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/merge/Merge.h"
#include "hitstream/cli/tools/merge/Shards.h"
#include "hitstream/results/hdf5/ResultReader.h"
#include "hitstream/results/hdf5/ResultWriter.h"
#include "hitstream/results/hdf5/Series.h"

namespace hitstream::merge {
namespace {
using results::Contents;
using results::EventCursor;
using results::ResultReader;
using results::ResultWriter;

void checkSameTables(const std::string& a, const Contents& ofA, const std::string& b, const Contents& ofB) {
  for (const results::TableInfo& table : ofA) {
    const auto other = std::ranges::find(ofB, table.name, &results::TableInfo::name);
    if (other == ofB.end()) throw InputError("{} and {} differ in their tables: only {} keeps {}", a, b, a, table.name);
    if (other->columns != table.columns) throw InputError("{} and {} differ in the columns of {}", a, b, table.name);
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
      results::StoredEvent event = events.take();
      writer.append(event);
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
  const bool replacesSeries = results::joinsSeries(request.output);
  for (const std::filesystem::path& member :
       replacesSeries ? results::existingMembers(request.output) : std::vector<std::filesystem::path>()) {
    checkOutputFile(member, request.inputs, request.overwrite);
  }
  const Contents contents = EventCursor(ResultReader(request.inputs.front())).contents();
  std::vector<Shard> shards;
  for (const std::filesystem::path& path : request.inputs) {
    const ResultReader file(path);
    checkOutputFile(request.output, file.members(), request.overwrite);
    const Contents own = EventCursor(file).contents();
    checkSameTables(request.inputs.front(), contents, path, own);
    checkSameTables(path, own, request.inputs.front(), contents);
    shards.push_back({path, coverageOf(file, path), file.provenance()});
  }
  const results::Provenance whole = joinProvenance(shards);
  reportGaps(whole, request.refuseGaps);

  ResultWriter writer(request.output, request.overwrite, contents);
  inEventOrder(
      shards, [](const Shard& shard) { return std::make_unique<OpenResults>(shard); },
      [&](OpenResults& file, std::uint64_t first, std::uint64_t last) { file.copy(first, last, writer); },
      [](OpenResults& file) { file.close(); });
  writer.close(whole);
  writer.publish();
  if (replacesSeries) results::removeMembers(request.output);
  report("Merged {} files into {}: events {}", shards.size(), request.output.string(), joinCoverage(shards).brief());
}

}  // namespace hitstream::merge
