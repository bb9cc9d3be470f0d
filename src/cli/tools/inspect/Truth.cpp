// Checks the generator's tables of truth by their own numbers, so their rows may be in any order.

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "hitstream/cli/tools/compare/CsvFolder.h"
#include "hitstream/cli/tools/inspect/Inspect.h"

namespace hitstream::inspect {
namespace {

constexpr const char* kTrueVertices = "truth_vertices.csv";
constexpr const char* kTrueParticles = "truth_particles.csv";
constexpr const char* kTrueCrossings = "truth_crossings.csv";
constexpr const char* kTrueHits = "truth_hits.csv";

/// A table that is broken is not held against the others.
class TruthTables {
 public:
  TruthTables(std::filesystem::path directory, std::size_t events)
      : directory_(std::move(directory)), events_(events) {}

  std::string vertices() {
    Numbered rows;
    std::string summary = read(kTrueVertices, {"vertex"}, [&](TextTable& table, std::uint64_t event) {
      rows[event].push_back({table.integer(1), 0});
    });
    for (std::uint64_t event = 1; event <= events_; ++event) {
      if (!rows.contains(event)) throw InputError("event {} has no vertex, so the table is cut", event);
    }
    vertices_ = inOrder(std::move(rows), "vertex");
    return summary;
  }

  std::string particles() {
    Numbered rows;
    std::string summary = read(kTrueParticles, {"particle", "vertex"}, [&](TextTable& table, std::uint64_t event) {
      if (vertices_) entryOf(*vertices_, kTrueVertices, table, event, 2);
      const std::optional<std::size_t> layers = table.find("n_layers");
      rows[event].push_back({table.integer(1), layers ? table.integer(*layers) : 0});
    });
    particles_ = inOrder(std::move(rows), "particle");
    return summary;
  }

  std::string crossings() {
    return traces(kTrueCrossings, {"particle", "module", "x_local", "y_local"}, [](TextTable& table) {
      return Key{table.real64(1), table.real64(2), table.real64(3), table.real64(4)};
    });
  }

  std::string hits() {
    return traces(kTrueHits, {"particle", "hit_id"}, [](TextTable& table) { return Key{table.real64(2)}; });
  }

 private:
  struct Entry {
    std::int64_t number;
    /// The rows that it must still have in the table of crossings or hits.
    std::int64_t unseen;
  };
  using Numbered = std::map<std::uint64_t, std::vector<Entry>>;
  using Key = std::array<double, 4>;

  /// `names` are the columns from 1 on.
  std::string read(const char* file, std::initializer_list<std::string_view> names, const auto& take) const {
    std::vector<TextTable::Column> columns{{"event", true}};
    for (const std::string_view name : names) columns.push_back({name, true});
    TextTable table(directory_ / file, columns);
    std::size_t rows = 0;
    for (; compare::nextWholeRow(table); ++rows) {
      for (std::size_t i = 0; i < table.headings().size(); ++i) table.real64(table.columnAt(i));
      const std::uint64_t event = table.unsignedInteger(0);
      if (events_ != 0 && (event == 0 || event > events_)) table.fail(fmt::format("the input has no event {}", event));
      take(table, event);
    }
    return fmt::format("{} rows", rows);
  }

  static Numbered inOrder(Numbered rows, const char* what) {
    for (auto& [event, entries] : rows) {
      std::ranges::sort(entries, {}, &Entry::number);
      std::int64_t expected = 0;
      for (const Entry& entry : entries) {
        if (entry.number < 0) throw InputError("event {} has the {} {}", event, what, entry.number);
        if (entry.number < expected) throw InputError("{} {} of event {} is doubled", what, entry.number, event);
        if (entry.number > expected)
          throw InputError("event {} has no {} {}, so the table is cut", event, what, expected);
        ++expected;
      }
    }
    return rows;
  }

  static Entry& entryOf(Numbered& rows, const char* file, TextTable& table, std::uint64_t event, std::size_t column) {
    const auto found = rows.find(event);
    const std::int64_t number = table.integer(column);
    if (found == rows.end() || number < 0 || number >= std::ssize(found->second)) {
      table.fail(fmt::format("{} has no number {} in event {}; is it cut?", file, number, event));
    }
    return found->second[static_cast<std::size_t>(number)];
  }

  std::string traces(const char* file, std::initializer_list<std::string_view> names, const auto& keyOf) {
    constexpr std::int64_t kNoise = -1;
    std::map<std::uint64_t, std::vector<std::pair<Key, std::size_t>>> lines;
    std::string summary = read(file, names, [&](TextTable& table, std::uint64_t event) {
      const bool isNoise = std::string_view(file) == kTrueHits && table.integer(1) == kNoise;
      if (particles_ && !isNoise) --entryOf(*particles_, kTrueParticles, table, event, 1).unseen;
      auto& own = lines[event];
      // A particle that loops may come back to the very same place, in the next row.
      if (std::string_view(file) == kTrueCrossings && !own.empty() && own.back().first == keyOf(table)) return;
      own.emplace_back(keyOf(table), table.line());
    });
    for (auto& [event, own] : lines) {
      std::ranges::sort(own);
      const auto twin = std::ranges::adjacent_find(own, {}, &std::pair<Key, std::size_t>::first);
      if (twin != own.end()) throw InputError("line {} is doubled in line {}", twin[0].second, twin[1].second);
    }
    for (const auto& [event, entries] : std::exchange(particles_, {}).value_or(Numbered{})) {
      const auto lacking = std::ranges::find_if(entries, [](const Entry& entry) { return entry.unseen > 0; });
      if (lacking == entries.end()) continue;
      throw InputError("particle {} of event {} has fewer rows than layers, so the table is cut", lacking->number,
                       event);
    }
    return summary;
  }

  std::filesystem::path directory_;
  std::size_t events_;
  std::optional<Numbered> vertices_;
  std::optional<Numbered> particles_;
};

}  // namespace

bool holdsTruth(const std::filesystem::path& directory) {
  return std::ranges::any_of(std::array{kTrueVertices, kTrueParticles, kTrueCrossings, kTrueHits},
                             [&](const char* file) { return exists(symlink_status(directory / file)); });
}

void inspectTruth(const std::filesystem::path& directory, std::size_t events, Findings& findings) {
  TruthTables truth(directory, events);
  findings.examine(kTrueVertices, [&] { return truth.vertices(); });
  findings.examine(kTrueParticles, [&] { return truth.particles(); });
  if (exists(directory / kTrueHits)) {
    findings.examine(kTrueHits, [&] { return truth.hits(); });
  } else {
    findings.examine(kTrueCrossings, [&] { return truth.crossings(); });
  }
}

}  // namespace hitstream::inspect
