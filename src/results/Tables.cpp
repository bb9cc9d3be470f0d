#include "hitstream/results/Tables.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>

#include "hitstream/tracker/Lineage.h"

namespace hitstream::results {
namespace {
using namespace pixel;

/// Integers are stored signed, and wide enough for every value: NumPy's unsigned and narrow ones wrap in silence.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, float>, float,
                                  std::conditional_t<std::is_same_v<T, std::uint32_t>, std::int64_t, std::int32_t>>;

/// Each table has one function that lists its columns. Without rows it yields the layout, and with them their bytes.
template <class Row>
class Columns {
 public:
  Columns(std::uint64_t event, std::span<const Row> rows, std::vector<ColumnInfo>* layout)
      : rows_(rows), layout_(layout) {
    fill<std::int64_t>("event", "", "number of the event", [=](std::size_t /*index*/) { return event; });
  }

  /// The place of each row in its event.
  void number(const char* name) {
    fill<std::int32_t>(name, "", "number within the event, from 0", [](std::size_t index) { return index; });
  }

  template <class Get>
  void add(const char* name, const char* unit, const char* description, Get get) {
    using Value = std::remove_cvref_t<std::invoke_result_t<Get, const Row&>>;
    fill<Stored<Value>>(name, unit, description, [&](std::size_t index) { return std::invoke(get, rows_[index]); });
  }

  Rows take() { return std::move(bytes_); }

 private:
  template <class T, class At>
  void fill(const char* name, const char* unit, const char* description, At at) {
    constexpr ColumnType kInteger = sizeof(T) == bytesOf(ColumnType::Int64) ? ColumnType::Int64 : ColumnType::Int32;
    if (layout_ != nullptr) {
      layout_->push_back({name, std::is_same_v<T, float> ? ColumnType::Float32 : kInteger, unit, description});
    }
    std::byte* out = bytes_.emplace_back(rows_.size() * sizeof(T)).data();
    for (std::size_t i = 0, size = rows_.size(); i < size; ++i) {
      const auto value = static_cast<T>(at(i));
      std::memcpy(out + i * sizeof(T), &value, sizeof(T));
    }
  }

  std::span<const Row> rows_;
  std::vector<ColumnInfo>* layout_;
  Rows bytes_;
};

struct EventRow : EventCounts {
  std::uint32_t goodTracks;
  EventStatusCode status;
};

void list(Columns<EventRow>& columns) {
  columns.add("modules", "", "modules with a valid digi", &EventRow::modules);
  columns.add("digis", "", "payload words, whatever they hold", &EventRow::digis);
  columns.add("clusters", "", "clusters that pass the charge cut; each gives one hit", &EventRow::clusters);
  columns.add("tracks", "", "ntuplets of any quality", &EventRow::tracks);
  columns.add("good_tracks", "", "tracks of quality 2", &EventRow::goodTracks);
  columns.add("vertices", "", "vertices", &EventRow::vertices);
  columns.add("status", "", "0 reconstructed, 1 refused for being beyond a limit", &EventRow::status);
}

struct TrackRow : TrackFit {
  Ntuplet hits;
  Quality quality;
  std::int32_t vertex;
};

void list(Columns<TrackRow>& columns) {
  constexpr std::array kHitNames{"hit0", "hit1", "hit2", "hit3", "hit4", "hit5"};
  static_assert(kHitNames.size() == kMaxHitsPerTrack);
  columns.number("track");
  columns.add("quality", "", "0 bad, 1 duplicate, 2 loose", &TrackRow::quality);
  columns.add("n_hits", "", "number of hits", [](const TrackRow& row) { return static_cast<int>(row.hits.size()); });
  for (unsigned k = 0; k < kMaxHitsPerTrack; ++k) {
    columns.add(kHitNames[k], "", "number of a hit, from the inside outwards, or -1",
                [k](const TrackRow& row) { return k < row.hits.size() ? static_cast<int>(row.hits[k]) : -1; });
  }
  columns.add("pt", "GeV", "transverse momentum; 0 if not fitted", [](const TrackRow& row) { return row.pt(); });
  columns.add("eta", "", "pseudorapidity", &TrackRow::eta);
  columns.add("phi", "rad", "azimuth of the momentum at the closest approach to the beam", &TrackRow::phi);
  columns.add("tip", "cm", "signed transverse impact parameter", &TrackRow::tip);
  columns.add("zip", "cm", "z at the closest approach to the beam", &TrackRow::zip);
  columns.add("charge", "e", "charge; 0 if not fitted", [](const TrackRow& row) { return row.charge(); });
  columns.add("cot_theta", "", "cotangent of the polar angle", &TrackRow::cotTheta);
  columns.add("chi2", "", "chi-square per degree of freedom", &TrackRow::chi2);
  columns.add("phi_var", "rad^2", "variance of phi", &TrackRow::phiVariance);
  columns.add("tip_var", "cm^2", "variance of tip", &TrackRow::tipVariance);
  columns.add("inv_pt_var", "1/GeV^2", "variance of charge/pt", &TrackRow::invPtVariance);
  columns.add("phi_tip_cov", "rad cm", "covariance of phi and tip", &TrackRow::phiTip);
  columns.add("phi_inv_pt_cov", "rad/GeV", "covariance of phi and charge/pt", &TrackRow::phiInvPt);
  columns.add("tip_inv_pt_cov", "cm/GeV", "covariance of tip and charge/pt", &TrackRow::tipInvPt);
  columns.add("cot_theta_var", "", "variance of cot_theta", &TrackRow::cotThetaVariance);
  columns.add("zip_var", "cm^2", "variance of zip", &TrackRow::zipVariance);
  columns.add("cot_theta_zip_cov", "cm", "covariance of cot_theta and zip", &TrackRow::cotThetaZip);
  columns.add("vertex", "", "number of its vertex, or -1", &TrackRow::vertex);
}

void list(Columns<Vertex>& columns) {
  columns.number("vertex");
  columns.add("z", "cm", "position, relative to the beam spot", &Vertex::z);
  columns.add("weight", "1/cm^2", "inverse of the variance of z", &Vertex::weight);
  columns.add("chi2", "", "chi-square", &Vertex::chi2);
  columns.add("ndof", "", "its tracks, less one", &Vertex::ndof);
  columns.add("sum_pt2", "GeV^2", "sum of the squared pt of its tracks", &Vertex::sumPt2);
}

struct HitRow : HitPosition, HitLocal, HitShape {
  std::uint32_t charge;
};

void list(Columns<HitRow>& columns) {
  columns.number("hit");
  columns.add("module", "", "index of the module", &HitShape::module);
  columns.add("x_local", "cm", "position from the centre of the sensor, across the rows", &HitLocal::x);
  columns.add("y_local", "cm", "position from the centre of the sensor, across the columns", &HitLocal::y);
  columns.add("x_local_var", "cm^2", "variance of x_local", &HitLocal::varianceX);
  columns.add("y_local_var", "cm^2", "variance of y_local", &HitLocal::varianceY);
  columns.add("x", "cm", "global position, relative to the beam spot", &HitPosition::x);
  columns.add("y", "cm", "global position, relative to the beam spot", &HitPosition::y);
  columns.add("z", "cm", "global position, relative to the beam spot", &HitPosition::z);
  columns.add("iphi", "pi/32768 rad", "azimuth", &HitShape::phi);
  columns.add("charge", "e", "charge of the cluster", &HitRow::charge);
  columns.add("size_x", "pitch/8", "extent of the cluster; negative at the sensor's edge", &HitShape::sizeX);
  columns.add("size_y", "pitch/8", "extent of the cluster; negative at the sensor's edge", &HitShape::sizeY);
}

void list(Columns<Cluster>& columns) {
  columns.number("cluster");
  columns.add("module", "", "index of the module", &Cluster::module);
  columns.add("first_row", "", "lowest row of its pixels", &Cluster::firstRow);
  columns.add("last_row", "", "highest row of its pixels", &Cluster::lastRow);
  columns.add("first_column", "", "lowest column of its pixels", &Cluster::firstColumn);
  columns.add("last_column", "", "highest column of its pixels", &Cluster::lastColumn);
  columns.add("charge", "e", "charge of all its pixels", &Cluster::charge);
  columns.add("first_row_charge", "e", "charge in its first row", &Cluster::firstRowCharge);
  columns.add("last_row_charge", "e", "charge in its last row", &Cluster::lastRowCharge);
  columns.add("first_column_charge", "e", "charge in its first column", &Cluster::firstColumnCharge);
  columns.add("last_column_charge", "e", "charge in its last column", &Cluster::lastColumnCharge);
  columns.add("first_digi", "", "lowest number among its digis", &Cluster::firstDigi);
}

struct DigiRow : Digi {
  std::int32_t position;
};

void list(Columns<DigiRow>& columns) {
  columns.add("digi", "", "place of its word among the event's payload words", &DigiRow::position);
  columns.add("module", "", "index of the module", &Digi::module);
  columns.add("row", "", "row in the module", &Digi::row);
  columns.add("column", "", "column in the module", &Digi::column);
  columns.add("charge", "e", "calibrated charge", &Digi::charge);
}

struct ErrorRow {
  std::int32_t fedId;
  ErrorType type;
  std::int32_t position = -1;
  std::uint32_t word = 0;
  std::uint32_t detectorId = WordError::kNoDetector;
};

void list(Columns<ErrorRow>& columns) {
  columns.add("fed", "", "id of the FED", &ErrorRow::fedId);
  columns.add("type", "", "code of the error", &ErrorRow::type);
  columns.add("position", "", "place among the event's payload words; -1 for a whole fragment", &ErrorRow::position);
  columns.add("word", "", "bits of the word", &ErrorRow::word);
  columns.add("detector_id", "", "id of the module concerned, or 2^32 - 1", &ErrorRow::detectorId);
}

std::vector<EventRow> eventRows(const EventProducts& event) {
  EventRow row{event.counts, 0, event.status};
  if (event.tracks != nullptr) {
    for (const TrackStatus status : event.tracks->statuses)
      row.goodTracks += status.quality() >= Quality::Loose ? 1 : 0;
  }
  return {row};
}

std::vector<TrackRow> trackRows(const EventProducts& event) {
  if (event.tracks == nullptr) return {};
  const Tracks& tracks = *event.tracks;
  if (event.hits != nullptr) checkLineage(tracks, *event.hits);
  const auto vertexOf = vertexOfEachTrack(*event.vertices, tracks);
  std::vector<TrackRow> rows(tracks.size());
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    rows[i] = {tracks.fit(i), tracks.ntuplets[i], tracks.quality(i), vertexOf[i]};
  }
  return rows;
}

std::vector<Vertex> vertexRows(const EventProducts& event) {
  if (event.vertices == nullptr) return {};
  return {event.vertices->vertices.begin(), event.vertices->vertices.end()};
}

std::vector<HitRow> hitRows(const EventProducts& event) {
  if (event.hits == nullptr) return {};
  const Hits& hits = *event.hits;
  std::vector<HitRow> rows(hits.size());
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    rows[i] = {hits.positions[i], hits.locals[i], hits.shapes[i], hits.charges[i]};
  }
  return rows;
}

std::vector<Cluster> clusterRows(const EventProducts& event) {
  if (event.clusters == nullptr) return {};
  return {event.clusters->clusters.begin(), event.clusters->clusters.end()};
}

std::vector<DigiRow> digiRows(const EventProducts& event) {
  if (event.digis == nullptr) return {};
  std::vector<DigiRow> rows;
  rows.reserve(event.digis->size());
  for (std::uint32_t i = 0; i < event.digis->size(); ++i) {
    if ((*event.digis)[i].valid()) rows.push_back({(*event.digis)[i], static_cast<std::int32_t>(i)});
  }
  return rows;
}

std::vector<ErrorRow> errorRows(const EventProducts& event) {
  if (event.wordErrors == nullptr) return {};
  std::vector<ErrorRow> rows;
  for (const FragmentError& error : *event.fragmentErrors) rows.push_back({static_cast<int>(error.fedId), error.type});
  for (const WordError& error : *event.wordErrors) {
    rows.push_back({error.fedId, error.type, static_cast<std::int32_t>(error.position), error.word, error.detectorId});
  }
  // The GPU lists the words in the order in which its threads arrive.
  std::ranges::sort(std::span(rows).subspan(event.fragmentErrors->size()), {}, &ErrorRow::position);
  return rows;
}

template <auto Gather>
Rows build(const EventProducts& event, std::vector<ColumnInfo>* layout) {
  const auto rows = Gather(event);
  Columns<typename decltype(rows)::value_type> columns(event.number, rows, layout);
  list(columns);
  return columns.take();
}

struct Table {
  const char* name;
  bool optional;
  Rows (*build)(const EventProducts&, std::vector<ColumnInfo>*);
};

constexpr std::array<Table, kTableCount> kTables{{
    {"events", false, &build<eventRows>},
    {"tracks", false, &build<trackRows>},
    {"vertices", false, &build<vertexRows>},
    {"hits", true, &build<hitRows>},
    {"clusters", true, &build<clusterRows>},
    {"digis", true, &build<digiRows>},
    {"errors", true, &build<errorRows>},
}};

}  // namespace

const std::array<TableInfo, kTableCount>& tables() {
  static const auto kLayouts = [] {
    std::array<TableInfo, kTableCount> layouts;
    for (std::size_t i = 0; i < kTableCount; ++i) {
      layouts[i] = {kTables[i].name, kTables[i].optional, {}};
      kTables[i].build({}, &layouts[i].columns);
    }
    return layouts;
  }();
  return kLayouts;
}

EventRows rowsOf(const EventProducts& event) {
  EventRows rows;
  for (std::size_t i = 0; i < kTableCount; ++i) rows[i] = kTables[i].build(event, nullptr);
  return rows;
}

}  // namespace hitstream::results
