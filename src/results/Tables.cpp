#include "hitstream/results/Tables.h"

#include <algorithm>
#include <cstring>
#include <numeric>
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

void assign(std::vector<std::byte>& column, const auto& values) {
  const auto bytes = std::as_bytes(std::span(values.begin(), values.end()));
  column.assign(bytes.begin(), bytes.end());
}

std::size_t placeIn(const Layout& layout, std::string_view name) {
  return static_cast<std::size_t>(std::ranges::find(layout, name, &ColumnInfo::name) - layout.begin());
}

/// The number of each row's track.
std::vector<std::uint32_t> listedTracks(const EventProducts& event) {
  const TrackHits& lists = *event.trackHits;
  if (lists.tracksId != nullptr && event.tracks->id != nullptr && lists.tracksId != event.tracks->id) {
    throw InputError("its lists of hits are not those of its tracks; check the labels of the inputs");
  }
  if (event.trackNumbers != nullptr) return {event.trackNumbers->begin(), event.trackNumbers->end()};
  std::vector<std::uint32_t> numbers(lists.ends.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

const HitLabels::Column* findLabel(const EventProducts& event, std::string_view name) {
  const auto found = std::ranges::find(event.labels->columns, name, &HitLabels::Column::name);
  return found != event.labels->columns.end() ? &*found : nullptr;
}

constexpr const char* kAboutId = "the input's hit_id, or else its hit, or else the number of the hit";

struct TrackHitRow {
  std::int32_t track;
  std::int32_t hit;
  std::int64_t id;
};

void list(Columns<RowsOf<TrackHitRow>>& columns) {
  columns.add("track", "", "number of the track", kMember<&TrackHitRow::track>);
  columns.add("hit", "", "number of one of its hits, from the inside outwards", kMember<&TrackHitRow::hit>);
  columns.add(HitLabels::kId, "", kAboutId, kMember<&TrackHitRow::id>);
}

Table trackHitRows(const EventProducts& event) {
  const TrackHits& lists = *event.trackHits;
  const HitLabels::Column* ids = findLabel(event, HitLabels::kId);
  std::vector<TrackHitRow> rows;
  rows.reserve(lists.hits.size());
  for (const std::uint32_t track : listedTracks(event)) {
    for (std::uint32_t i = lists.begin(track); i < lists.end(track); ++i) {
      const std::uint32_t hit = lists.hits[i];
      rows.push_back({static_cast<std::int32_t>(track), static_cast<std::int32_t>(hit),
                      static_cast<std::int64_t>(ids != nullptr ? ids->values.at(hit) : hit)});
    }
  }
  return tableOf(RowsOf<TrackHitRow>{rows});
}

Table hitRows(const EventProducts& event) {
  const Hits& hits = *event.hits;
  Table table = tableOf(hits);
  if (event.hitLayout == nullptr) return table;
  std::vector<std::int32_t> layers(table.rows);
  for (std::uint32_t layer = 0; layer + 1 < hits.layerStart.size(); ++layer) {
    std::fill(layers.begin() + hits.layerStart[layer], layers.begin() + hits.layerStart[layer + 1], layer);
  }
  assign(table.columns.emplace_back(), layers);
  std::vector<std::int64_t> numbers(table.rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  assign(table.columns.emplace_back(), numbers);

  table.layout = event.hitLayout;
  table.columns.resize(table.layout->size());
  for (const HitLabels::Column& label : event.labels->columns) {
    const std::size_t place = placeIn(*table.layout, label.name);
    if (place == table.layout->size() || bytesOf((*table.layout)[place].type) != sizeof(std::uint64_t)) continue;
    if (label.values.size() != table.rows) throw InputError("its hits are not those of the input's table");
    if (label.type == (*table.layout)[place].type) {
      assign(table.columns[place], label.values);
      continue;
    }
    std::vector<double> reals(table.rows);
    std::ranges::transform(label.values, reals.begin(),
                           [](std::uint64_t bits) { return static_cast<double>(static_cast<std::int64_t>(bits)); });
    assign(table.columns[place], reals);
  }
  return table;
}

Table trackRows(const EventProducts& event) {
  if (event.hits != nullptr) checkLineage(*event.tracks, *event.hits);
  Table table = tableOf(*event.tracks);
  table.layout = &layoutOfTracks();
  if (event.trackNumbers != nullptr) assign(table.columns.front(), *event.trackNumbers);
  assign(table.columns.emplace_back(), vertexOfEachRow(event));
  if (event.trackHits != nullptr) {
    std::vector<std::uint32_t> sizes = listedTracks(event);
    for (std::uint32_t& track : sizes) track = event.trackHits->end(track) - event.trackHits->begin(track);
    assign(table.columns[placeIn(*table.layout, "n_hits")], sizes);
  }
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

Layout labelledHits(const Layout& labels) {
  Layout layout = layoutOf<Hits>();
  layout.push_back({"layer", ColumnType::Int32, "", "the place of its layer on the detector's page, from 0"});
  layout.push_back({HitLabels::kId, ColumnType::Int64, "", kAboutId});
  for (const ColumnInfo& label : labels) {
    const std::size_t place = placeIn(layout, label.name);
    if (label.name != HitLabels::kId) (place < layout.size() ? layout[place] : layout.emplace_back()) = label;
  }
  return layout;
}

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
      {"hits", true, &layoutOf<Hits>(), &hitRows},
      {"clusters", true, &layoutOf<RowsOf<Cluster>>(), &clusterRows},
      {"digis", true, &layoutOf<RowsOf<DigiRow>>(), &digiRows},
      {"errors", true, &layoutOf<RowsOf<ErrorRow>>(), &errorRows},
      {kTrackHitsTable, true, &layoutOf<RowsOf<TrackHitRow>>(), &trackHitRows},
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
