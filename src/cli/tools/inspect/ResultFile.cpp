// Reads every value of a result file, and holds each table against the table of events.

#include <algorithm>
#include <cmath>
#include <optional>
#include <sstream>

#include "hitstream/base/Coverage.h"
#include "hitstream/cli/tools/inspect/Inspect.h"
#include "hitstream/framework/Menu.h"
#include "hitstream/results/Tables.h"
#include "hitstream/results/hdf5/ResultReader.h"

namespace hitstream::inspect {
namespace fs = std::filesystem;

namespace {
using results::ResultReader;

/// Whole numbers below this are read exactly.
constexpr double kExactInDouble = 0x1p53;

/// Goes through all the columns of a table. A value that is not finite throws InputError.
class Scan {
 public:
  Scan(const ResultReader& file, const std::string& table) : cursor_(file, table), values_(cursor_.layout().size()) {
    if (const auto* standard = results::findStandardTable(table)) {
      for (const ColumnInfo& column : *standard->layout) placeOf(column.name);
    }
  }

  bool next() {
    if (!cursor_.next()) return false;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      values_[i] = static_cast<double>(cursor_.value(i));
      if (!std::isfinite(values_[i])) fail(fmt::format("{} is {}", cursor_.layout()[i].name, values_[i]));
    }
    return true;
  }

  /// Follows the current row.
  const double& operator[](std::string_view column) const { return values_[placeOf(column)]; }

  std::uint64_t size() const { return cursor_.size(); }
  [[noreturn]] void fail(const std::string& cause) const { throw InputError("{}: {}", cursor_.place(), cause); }

 private:
  std::size_t placeOf(std::string_view column) const {
    const auto place = cursor_.find(column);
    if (!place) fail(fmt::format("the table does not list the column {}", column));
    return *place;
  }

  results::TableCursor cursor_;
  std::vector<double> values_;
};

constexpr const char* kEventsTable = "events";

std::string summariseEvents(const ResultReader& file) {
  Scan events(file, kEventsTable);
  std::optional<double> first;
  std::uint64_t refused = 0;
  double good = 0;
  const auto& recorded = file.provenance().coveredEvents;
  const Coverage covered(recorded.value_or(""));
  while (events.next()) {
    const double event = events["event"];
    if (recorded && event < kExactInDouble && (event < 0 || !covered.contains(static_cast<std::uint64_t>(event)))) {
      events.fail(fmt::format("event {:.0f} is not among those that the file covers", event));
    }
    if (!first) first = event;
    refused += events["status"] == static_cast<int>(pixel::EventStatusCode::Refused) ? 1 : 0;
    good += events["good_tracks"];
  }
  if (!first) return "0 rows";
  return fmt::format("{} rows, from event {:.0f} to event {:.0f}; {} refused; {:.0f} good tracks", events.size(),
                     *first, events["event"], refused, good);
}

/// The column of the events table that counts the rows of `table`, if there is one.
std::optional<std::string_view> counterOf(std::string_view table) {
  if (table == "hits") return "clusters";
  if (table == "tracks" || table == "vertices" || table == "clusters") return table;
  return std::nullopt;
}

/// Checks that the current track names only hits and a vertex that its event has.
class TrackLinks {
 public:
  TrackLinks(const Scan& tracks, const Scan& events)
      : tracks_(tracks), vertex_(tracks["vertex"]), vertices_(events["vertices"]), hitCount_(events["clusters"]) {
    for (unsigned k = 0; k < hits_.size(); ++k) hits_[k] = &tracks[fmt::format("hit{}", k)];
  }

  void check() const {
    for (const double* hit : hits_) check("hit", *hit, hitCount_);
    check("vertex", vertex_, vertices_);
  }

 private:
  void check(const char* what, double number, double count) const {
    if (number < -1 || number >= count) {
      tracks_.fail(fmt::format("it names {} {:.0f}, but its event has {:.0f}", what, number, count));
    }
  }

  const Scan& tracks_;
  const double& vertex_;
  const double& vertices_;
  const double& hitCount_;
  std::array<const double*, pixel::kMaxHitsPerTrack> hits_{};
};

void checkAgainstEvents(Scan& rows, Scan& events, std::string_view table) {
  const auto counter = counterOf(table);
  std::optional<TrackLinks> links;
  if (table == "tracks") links.emplace(rows, events);
  const double& eventOfRow = rows["event"];
  bool more = rows.next();
  while (events.next()) {
    const double event = events["event"];
    // An event may occur several times in a row, so its count decides where its rows end.
    const double stated = counter ? events[*counter] : INFINITY;
    std::uint64_t found = 0;
    for (; more && eventOfRow == event && static_cast<double>(found) < stated; more = rows.next()) {
      if (links) links->check();
      ++found;
    }
    if (counter && static_cast<double>(found) != stated) {
      rows.fail(fmt::format("event {:.0f} has {} rows, but the events table states {:.0f}", event, found, stated));
    }
  }
  if (more) rows.fail(fmt::format("the events table has no place for this row of event {:.0f}", eventOfRow));
}

std::string summariseTable(const ResultReader& file, const std::string& table, bool eventsAreSound) {
  Scan rows(file, table);
  if (!eventsAreSound || (table == Menu::kTable && file.hasDecisions())) {
    while (rows.next()) {
    }
    return fmt::format("{} rows", rows.size());
  }
  Scan events(file, kEventsTable);
  checkAgainstEvents(rows, events, table);
  return fmt::format("{} rows, {:.1f} an event", rows.size(),
                     static_cast<double>(rows.size()) / static_cast<double>(std::max<std::uint64_t>(events.size(), 1)));
}

/// Results outlive their data, and move between machines, so none of this is a fault.
std::string describeData(const results::Provenance& made) {
  if (made.data.empty()) return "not recorded";
  std::error_code ignored;
  if (!fs::is_directory(made.data, ignored)) return made.data + ", which is not there now";
  try {
    if (results::conditionsChecksums(made.data) == made.conditions) return made.data;
    return made.data + ", whose conditions are not those that the job read";
  } catch (const InputError& error) {
    return fmt::format("{} ({})", made.data, error.what());
  }
}

std::string describeCoverage(const results::Provenance& made) {
  if (!made.coveredEvents) return "not recorded";
  const Coverage covered(*made.coveredEvents);
  const std::string gaps = made.gaps();
  return fmt::format("{} events: {}{}", covered.size(), covered.brief(), gaps.empty() ? "" : "; it lacks " + gaps);
}

}  // namespace

void inspectResultFile(const fs::path& path, Findings& findings) {
  const ResultReader file(path);
  const results::Provenance& made = file.provenance();
  report("Result file {}", path.string());
  Findings::note("written by", fmt::format("Hitstream {}, in format {}{}", made.release, results::kFormatVersion,
                                           made.interrupted != 0 ? "; the job was interrupted" : ""));
  Findings::note("data", describeData(made));
  if (made.inputEvents != results::Provenance::kUnknown) {
    Findings::note("input", fmt::format("{} events", made.inputEvents));
  }
  if (made.inputChecksum) Findings::note("input checksum", *made.inputChecksum);
  if (made.inputSizes) Findings::note("input sizes", *made.inputSizes);
  Findings::note("covers", describeCoverage(made));
  if (made.trackQuality) Findings::note("selected", fmt::format("only the {} tracks", *made.trackQuality));
  if (!file.members().empty()) {
    Findings::note("joins", fmt::format("{} files, from {}", file.members().size(), file.members().front().string()));
  }
  std::istringstream checksums(made.conditions);
  for (std::string sum, name; checksums >> sum >> name;) Findings::note(name, "CRC-32 " + sum);

  findings.examine(kEventsTable, [&] { return summariseEvents(file); });
  const bool eventsAreSound = findings.faults() == 0;
  const auto examine = [&](const std::string& table) {
    findings.examine(table, [&] { return summariseTable(file, table, eventsAreSound); });
  };
  for (const results::StandardTable& table : std::span(results::standardTables()).subspan(1)) {
    if (table.optional && !file.has(table.name)) {
      Findings::note(table.name, "not kept");
    } else {
      examine(table.name);
    }
  }
  for (const std::string& table : file.tables()) {
    if (results::findStandardTable(table) == nullptr) examine(table);
  }
}

}  // namespace hitstream::inspect
