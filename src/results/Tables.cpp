#include "hitstream/results/Tables.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <span>

#include "hitstream/tracker/Lineage.h"

namespace hitstream::results {
namespace {
using namespace pixel;

/// A product whose rows are structures, for which list() names the columns.
template <class Row>
struct RowsOf {
  std::span<const Row> rows;

  std::uint32_t size() const { return static_cast<std::uint32_t>(rows.size()); }
  static void columns(Columns<RowsOf>& columns) { list(columns); }
};

template <auto Member>
constexpr auto kMember = [](const auto& product, std::uint32_t row) { return product.rows[row].*Member; };

struct EventRow : EventCounts {
  std::uint32_t goodTracks;
  EventStatusCode status;
};

void list(Columns<RowsOf<EventRow>>& columns) {
  columns.add("modules", "", "modules with a valid digi", kMember<&EventRow::modules>);
  columns.add("digis", "", "payload words, whatever they hold", kMember<&EventRow::digis>);
  columns.add("clusters", "", "clusters that pass the charge cut; each gives one hit", kMember<&EventRow::clusters>);
  columns.add("tracks", "", "ntuplets of any quality", kMember<&EventRow::tracks>);
  columns.add("good_tracks", "", "tracks of quality 2", kMember<&EventRow::goodTracks>);
  columns.add("vertices", "", "vertices", kMember<&EventRow::vertices>);
  columns.add("status", "", "0 reconstructed, 1 refused for being beyond a limit", kMember<&EventRow::status>);
}

void list(Columns<RowsOf<Cluster>>& columns) {
  columns.addNumber("cluster");
  columns.add("module", "", "index of the module", kMember<&Cluster::module>);
  columns.add("first_row", "", "lowest row of its pixels", kMember<&Cluster::firstRow>);
  columns.add("last_row", "", "highest row of its pixels", kMember<&Cluster::lastRow>);
  columns.add("first_column", "", "lowest column of its pixels", kMember<&Cluster::firstColumn>);
  columns.add("last_column", "", "highest column of its pixels", kMember<&Cluster::lastColumn>);
  columns.add("charge", "e", "charge of all its pixels", kMember<&Cluster::charge>);
  columns.add("first_row_charge", "e", "charge in its first row", kMember<&Cluster::firstRowCharge>);
  columns.add("last_row_charge", "e", "charge in its last row", kMember<&Cluster::lastRowCharge>);
  columns.add("first_column_charge", "e", "charge in its first column", kMember<&Cluster::firstColumnCharge>);
  columns.add("last_column_charge", "e", "charge in its last column", kMember<&Cluster::lastColumnCharge>);
  columns.add("first_digi", "", "lowest number among its digis", kMember<&Cluster::firstDigi>);
}

struct DigiRow : Digi {
  std::int32_t position;
};

void list(Columns<RowsOf<DigiRow>>& columns) {
  columns.add("digi", "", "place of its word among the event's payload words", kMember<&DigiRow::position>);
  columns.add("module", "", "index of the module", kMember<&Digi::module>);
  columns.add("row", "", "row in the module", kMember<&Digi::row>);
  columns.add("column", "", "column in the module", kMember<&Digi::column>);
  columns.add("charge", "e", "calibrated charge", kMember<&Digi::charge>);
}

struct ErrorRow {
  std::int32_t fedId;
  ErrorType type;
  std::int32_t position = -1;
  std::uint32_t word = 0;
  std::uint32_t detectorId = WordError::kNoDetector;
};

void list(Columns<RowsOf<ErrorRow>>& columns) {
  columns.add("fed", "", "id of the FED", kMember<&ErrorRow::fedId>);
  columns.add("type", "", "code of the error", kMember<&ErrorRow::type>);
  columns.add("position", "", "place among the event's payload words; -1 for a whole fragment",
              kMember<&ErrorRow::position>);
  columns.add("word", "", "bits of the word", kMember<&ErrorRow::word>);
  columns.add("detector_id", "", "id of the module concerned, or 2^32 - 1", kMember<&ErrorRow::detectorId>);
}

Table eventRows(const EventProducts& event) {
  EventRow row{event.counts, 0, event.status};
  if (event.status == EventStatusCode::Reconstructed) {
    row.tracks = event.tracks->size();
    row.vertices = event.vertices->size();
    if (event.hits != nullptr) row.clusters = event.hits->size();
    for (const TrackStatus status : event.tracks->statuses) {
      row.goodTracks += status.quality() >= Quality::Loose ? 1 : 0;
    }
  }
  return tableOf(RowsOf<EventRow>{{&row, 1}});
}

const Layout& layoutOfTracks() {
  static const Layout kLayout = [] {
    Layout layout = layoutOf<Tracks>();
    layout.push_back({"vertex", ColumnType::Int32, "", "number of its vertex, or -1"});
    return layout;
  }();
  return kLayout;
}

/// Vertices list their tracks in the order of their numbers, which those of `event` have too.
std::vector<std::int32_t> vertexOfEachRow(const EventProducts& event) {
  if (event.trackNumbers == nullptr) return vertexOfEachTrack(*event.vertices, *event.tracks);
  checkLineage(*event.vertices, *event.tracks);
  const List<std::uint32_t>& numbers = *event.trackNumbers;
  std::vector<std::int32_t> vertexOf(numbers.size(), -1);
  std::uint32_t row = 0;
  for (const VertexTrack& entry : event.vertices->tracks) {
    while (row < numbers.size() && numbers[row] < entry.track) ++row;
    if (row < numbers.size() && numbers[row] == entry.track) vertexOf[row] = std::max(entry.vertex, -1);
  }
  return vertexOf;
}

Table trackRows(const EventProducts& event) {
  if (event.hits != nullptr) checkLineage(*event.tracks, *event.hits);
  const auto assign = [](std::vector<std::byte>& column, const auto& values) {
    const auto bytes = std::as_bytes(std::span(values.begin(), values.end()));
    column.assign(bytes.begin(), bytes.end());
  };
  Table table = tableOf(*event.tracks);
  table.layout = &layoutOfTracks();
  if (event.trackNumbers != nullptr) assign(table.columns.front(), *event.trackNumbers);
  assign(table.columns.emplace_back(), vertexOfEachRow(event));
  return table;
}

Table clusterRows(const EventProducts& event) {
  const List<Cluster>& clusters = event.clusters->clusters;
  if (clusters.size() != event.counts.clusters) {
    throw InputError("clusters cannot be kept: a job that starts from hits has none");
  }
  if (event.hits != nullptr && event.hits->size() != clusters.size()) {
    throw InputError("its hits were not made from its clusters; check the labels of the inputs");
  }
  return tableOf(RowsOf<Cluster>{{clusters.begin(), clusters.end()}});
}

Table digiRows(const EventProducts& event) {
  const Span<Digi>& digis = event.digis->digis;
  std::vector<DigiRow> rows;
  rows.reserve(digis.size());
  for (std::uint32_t i = 0; i < digis.size(); ++i) {
    if (digis[i].valid()) rows.push_back({digis[i], static_cast<std::int32_t>(i)});
  }
  return tableOf(RowsOf<DigiRow>{rows});
}

Table errorRows(const EventProducts& event) {
  std::vector<ErrorRow> rows;
  for (const FragmentError& error : *event.fragmentErrors) rows.push_back({static_cast<int>(error.fedId), error.type});
  for (const WordError& error : event.digis->errors) {
    rows.push_back({error.fedId, error.type, static_cast<std::int32_t>(error.position), error.word, error.detectorId});
  }
  // The GPU lists the words in the order in which its threads arrive.
  std::ranges::sort(std::span(rows).subspan(event.fragmentErrors->size()), {}, &ErrorRow::position);
  return tableOf(RowsOf<ErrorRow>{rows});
}

bool isPlainName(std::string_view name) {
  return !name.empty() && name.front() != '.' && name.find_first_of("/,\"\r\n") == std::string_view::npos;
}

}  // namespace

TableInfo TableInfo::of(const std::string& name, const Layout& product) {
  constexpr const char* kRule = "a name must not start with a dot, or have a slash, comma, quote or line break";
  if (!isPlainName(name)) throw InputError("a table cannot be called '{}': {}", name, kRule);
  TableInfo table{name, {{"event", ColumnType::Int64, "", "number of the event"}}};
  table.columns.insert(table.columns.end(), product.begin(), product.end());
  std::set<std::string_view> names;
  for (const ColumnInfo& column : table.columns) {
    if (!isPlainName(column.name)) throw InputError("the table {} has a column '{}': {}", name, column.name, kRule);
    if (!names.insert(column.name).second) throw InputError("the table {} has two columns '{}'", name, column.name);
  }
  return table;
}

const std::vector<StandardTable>& standardTables() {
  static const std::vector<StandardTable> kTables{
      {"events", false, &layoutOf<RowsOf<EventRow>>(), &eventRows},
      {"tracks", false, &layoutOfTracks(), &trackRows},
      {"vertices", false, &layoutOf<Vertices>(), [](const EventProducts& event) { return tableOf(*event.vertices); }},
      {"hits", true, &layoutOf<Hits>(), [](const EventProducts& event) { return tableOf(*event.hits); }},
      {"clusters", true, &layoutOf<RowsOf<Cluster>>(), &clusterRows},
      {"digis", true, &layoutOf<RowsOf<DigiRow>>(), &digiRows},
      {"errors", true, &layoutOf<RowsOf<ErrorRow>>(), &errorRows},
  };
  return kTables;
}

const StandardTable* findStandardTable(std::string_view name) {
  const auto found = std::ranges::find(standardTables(), name, &StandardTable::name);
  return found != standardTables().end() ? &*found : nullptr;
}

bool comesBefore(std::string_view a, std::string_view b) {
  const auto rankOf = [](std::string_view name) {
    return std::pair(std::ranges::find(standardTables(), name, &StandardTable::name), name);
  };
  return rankOf(a) < rankOf(b);
}

}  // namespace hitstream::results
