#include <fmt/format.h>

#include <deque>
#include <optional>

#include "hitstream/base/Files.h"
#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/compare/LineReader.h"
#include "hitstream/cli/tools/merge/Merge.h"
#include "hitstream/cli/tools/merge/Shards.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/phase1/FileNames.h"

namespace hitstream::merge {
namespace {

/// A table whose first column is the event.
class OpenTable {
 public:
  explicit OpenTable(const std::filesystem::path& path) : lines_(path, ',') {
    if (!lines_.next() || lines_.fields().front() != "event") {
      throw InputError("{} has no header that starts with 'event'", path.string());
    }
    header_ = line();
    columns_ = lines_.fields().size();
    advance();
  }

  const std::string& header() const { return header_; }
  /// That of the current row, if there is one.
  std::optional<std::uint64_t> event() const { return event_; }
  std::string place() const { return lines_.place(); }

  void advance() {
    event_.reset();
    if (!lines_.next()) return;
    if (lines_.fields().size() != columns_) {
      throw InputError("{}: {} fields, where the header has {}", place(), lines_.fields().size(), columns_);
    }
    event_ = lines_.number<std::uint64_t>(0, "the event");
  }

  void copy(std::uint64_t first, std::uint64_t last, OutputFile& output) {
    for (; event_ && *event_ <= last; advance()) {
      if (*event_ < first) refuse(*event_);
      first = *event_;
      output.write(line());
    }
  }

  void close() const {
    if (event_) refuse(*event_);
  }

 private:
  std::string line() const { return fmt::format("{}\n", fmt::join(lines_.fields(), ",")); }

  [[noreturn]] void refuse(std::uint64_t event) const {
    throw InputError("{}: event {} is out of order, or not in {}", place(), event, pixel::kEventsTableName);
  }

  compare::LineReader lines_;
  std::string header_;
  std::size_t columns_ = 0;
  std::optional<std::uint64_t> event_;
};

Coverage eventsOfFolder(const std::filesystem::path& folder) {
  Coverage covered;
  for (OpenTable events(folder / pixel::kEventsTableName); const auto event = events.event(); events.advance()) {
    if (covered.contains(*event)) throw InputError("{}: event {} is there twice", events.place(), *event);
    covered.add(*event);
  }
  return covered;
}

void mergeTable(std::span<const Shard> shards, const char* name, OutputFile& output) {
  const auto pathIn = [&](const Shard& shard) { return std::filesystem::path(shard.path) / name; };
  const std::string header = OpenTable(pathIn(shards.front())).header();
  output.write(header);
  const auto open = [&](const Shard& shard) {
    auto table = std::make_unique<OpenTable>(pathIn(shard));
    if (table->header() != header) {
      throw InputError("{} and {} differ in their columns", pathIn(shards.front()).string(), pathIn(shard).string());
    }
    return table;
  };
  inEventOrder(
      shards, open, [&](OpenTable& table, std::uint64_t first, std::uint64_t last) { table.copy(first, last, output); },
      [](const OpenTable& table) { table.close(); });
}

}  // namespace

void mergeCsvFolders(const Request& request) {
  if (request.refuseGaps)
    throw InputError("--refuseGaps needs to know which events were run, which CSV tables do not say");
  std::vector<std::filesystem::path> read;
  std::vector<Shard> shards;
  for (const std::filesystem::path& folder : request.inputs) {
    for (const char* name : pixel::kCsvFileNames) read.push_back(folder / name);
    shards.push_back({folder, eventsOfFolder(folder)});
  }
  for (const char* name : pixel::kCsvFileNames) checkOutputFile(request.output / name, read, request.overwrite);
  const Coverage covered = joinCoverage(shards);
  report("Warning: CSV tables record neither their job nor its length, so only their rows are checked for overlaps");
  if (const Coverage gaps = covered.gaps(1, covered.empty() ? 0 : covered.runs().rbegin()->second); !gaps.empty()) {
    report("Warning: the inputs have no row for events {}", gaps.brief());
  }

  makeDirectory(request.output);
  std::deque<OutputFile> outputs;
  for (const char* name : pixel::kCsvFileNames) mergeTable(shards, name, outputs.emplace_back(request.output / name));
  for (OutputFile& output : outputs) output.commit();
  report("Merged {} folders into {}: events {}", shards.size(), request.output.string(), covered.brief());
}

}  // namespace hitstream::merge
