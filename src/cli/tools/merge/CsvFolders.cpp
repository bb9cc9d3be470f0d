#include <fmt/format.h>

#include <deque>
#include <iomanip>
#include <optional>
#include <set>
#include <sstream>

#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/compare/CsvFolder.h"
#include "hitstream/cli/tools/merge/Merge.h"
#include "hitstream/cli/tools/merge/Shards.h"
#include "hitstream/framework/Menu.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/results/csv/LooseMark.h"

namespace hitstream::merge {
namespace {

constexpr std::array kEventFirst{TextTable::Column{"event", true}};

std::filesystem::path tableIn(const std::filesystem::path& folder, const std::string& table) {
  return compare::CsvFolder(folder).fileOf(table).value_or(folder / (table + ".csv"));
}

void addCell(std::string& line, std::string_view cell) {
  if (cell.find_first_of(",\"\n") == std::string_view::npos) {
    line += cell;
  } else {
    line += (std::ostringstream() << std::quoted(cell, '"', '"')).str();
  }
  line += ',';
}

class OpenTable {
 public:
  explicit OpenTable(const std::filesystem::path& path) : table_(path, kEventFirst) {
    for (const std::string& heading : table_.headings()) addCell(header_, heading);
    header_.back() = '\n';
    advance();
  }

  const std::string& header() const { return header_; }
  /// That of the current row, if there is one.
  std::optional<std::uint64_t> event() const { return event_; }
  std::string place() const { return table_.place(); }

  void advance() { event_ = compare::nextWholeRow(table_) ? std::optional(table_.unsignedInteger(0)) : std::nullopt; }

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
  std::string line() const {
    std::string text;
    for (std::size_t i = 0; i < table_.headings().size(); ++i) addCell(text, table_.text(table_.columnAt(i)));
    text.back() = '\n';
    return text;
  }

  [[noreturn]] void refuse(std::uint64_t event) const {
    throw InputError("{}: event {} is out of order, or not in events.csv", place(), event);
  }

  TextTable table_;
  std::string header_;
  std::optional<std::uint64_t> event_;
};

Coverage eventsOfFolder(const std::filesystem::path& folder) {
  Coverage covered;
  for (OpenTable events(tableIn(folder, "events")); const auto event = events.event(); events.advance()) {
    if (covered.contains(*event)) throw InputError("{}: event {} is there twice", events.place(), *event);
    covered.add(*event);
  }
  // These have the events that were not selected too.
  if (const auto file = compare::CsvFolder(folder).fileOf(Menu::kTable)) {
    for (OpenTable decisions(*file); const auto event = decisions.event(); decisions.advance()) covered.add(*event);
  }
  return covered;
}

void mergeTable(std::span<const Shard> shards, const std::string& name, OutputFile& output) {
  const auto pathIn = [&](const Shard& shard) { return tableIn(shard.path, name); };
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
  std::set<std::string> tables{"events", "hits", "tracks", "vertices"};
  const bool loose = results::isMarkedLoose(request.inputs.front());
  for (const std::filesystem::path& folder : request.inputs) {
    if (results::isMarkedLoose(folder) != loose) {
      throw InputError("{} and {} differ in their tracks: one has only the loose ones", request.inputs.front().string(),
                       folder.string());
    }
    shards.push_back({folder, eventsOfFolder(folder)});
    for (const std::string& table : compare::CsvFolder(folder).tables()) tables.insert(table);
  }
  const auto outputOf = [&](const std::string& table) { return request.output / (table + ".csv"); };
  for (const std::string& table : tables) {
    for (const std::filesystem::path& folder : request.inputs) {
      if (!exists(read.emplace_back(tableIn(folder, table)))) {
        throw InputError("the inputs differ in their tables: there is no {}", read.back().string());
      }
    }
  }
  for (const std::string& table : tables) checkOutputFile(outputOf(table), read, request.overwrite);
  const Coverage covered = joinCoverage(shards);
  report("Warning: CSV tables record neither their job nor its length, so only their rows are checked for overlaps");
  if (const Coverage gaps = covered.gaps(1, covered.empty() ? 0 : covered.runs().rbegin()->second); !gaps.empty()) {
    report("Warning: the inputs have no row for events {}", gaps.brief());
  }

  makeDirectory(request.output);
  std::deque<OutputFile> outputs;
  for (const std::string& table : tables) mergeTable(shards, table, outputs.emplace_back(outputOf(table)));
  for (OutputFile& output : outputs) output.commit();
  results::markLoose(request.output, loose);
  report("Merged {} folders into {}: events {}", shards.size(), request.output.string(), covered.brief());
}

}  // namespace hitstream::merge
