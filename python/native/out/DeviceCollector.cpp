#include <map>
#include <mutex>

#include "hitstream/base/Log.h"
#include "hitstream/results/TableModule.h"
#include "hitstream/tracker/Lineage.h"
#include "in/ArraySource.h"
#include "out/Collectors.h"
#include "out/ListRows.h"

namespace hitstream::python {
namespace {

using FieldsByName = std::map<std::string, Field, std::less<>>;

constexpr Field memberAt(std::size_t offset) { return {Field::Kind::Member, static_cast<std::uint8_t>(offset)}; }

FieldsByName fieldsOfTracks() {
  using Kind = Field::Kind;
  using pixel::TrackFit;
  FieldsByName fields{{"track", {Kind::Number}},
                      {"quality", {Kind::Quality}},
                      {"n_hits", {Kind::Size}},
                      {"pt", {Kind::Pt}},
                      {"charge", {Kind::Charge}},
                      {"vertex", {Kind::Vertex}},
                      {"eta", memberAt(offsetof(TrackFit, eta))},
                      {"phi", memberAt(offsetof(TrackFit, phi))},
                      {"tip", memberAt(offsetof(TrackFit, tip))},
                      {"zip", memberAt(offsetof(TrackFit, zip))},
                      {"cot_theta", memberAt(offsetof(TrackFit, cotTheta))},
                      {"chi2", memberAt(offsetof(TrackFit, chi2))},
                      {"phi_var", memberAt(offsetof(TrackFit, phiVariance))},
                      {"tip_var", memberAt(offsetof(TrackFit, tipVariance))},
                      {"inv_pt_var", memberAt(offsetof(TrackFit, invPtVariance))},
                      {"phi_tip_cov", memberAt(offsetof(TrackFit, phiTip))},
                      {"phi_inv_pt_cov", memberAt(offsetof(TrackFit, phiInvPt))},
                      {"tip_inv_pt_cov", memberAt(offsetof(TrackFit, tipInvPt))},
                      {"cot_theta_var", memberAt(offsetof(TrackFit, cotThetaVariance))},
                      {"zip_var", memberAt(offsetof(TrackFit, zipVariance))},
                      {"cot_theta_zip_cov", memberAt(offsetof(TrackFit, cotThetaZip))}};
  for (std::uint8_t i = 0; i < pixel::kMaxHitsPerTrack; ++i) fields[fmt::format("hit{}", i)] = {Kind::Hit, i};
  return fields;
}

FieldsByName fieldsOfVertices() {
  using pixel::Vertex;
  return {{"vertex", {Field::Kind::Number}},
          {"z", memberAt(offsetof(Vertex, z))},
          {"weight", memberAt(offsetof(Vertex, weight))},
          {"chi2", memberAt(offsetof(Vertex, chi2))},
          {"ndof", memberAt(offsetof(Vertex, ndof))},
          {"sum_pt2", memberAt(offsetof(Vertex, sumPt2))}};
}

results::TableInfo infoOf(const char* table) {
  return results::TableInfo::of(table, *results::findStandardTable(table)->layout);
}

std::vector<Field> inOrderOf(const char* table, const FieldsByName& fields) {
  std::vector<Field> ordered;
  for (const ColumnInfo& column : *results::findStandardTable(table)->layout) {
    const auto field = fields.find(column.name);
    if (field == fields.end()) throw Error("no kernel makes the column {} of {}", column.name, table);
    ordered.push_back(field->second);
  }
  return ordered;
}

/// From the driver, whose release waits for whatever the caller's streams still do with it.
std::shared_ptr<std::byte> memoryForCaller(const std::shared_ptr<Device>& device, std::size_t bytes) {
  auto* memory = static_cast<std::byte*>(device->driver().allocate(Memory::Device, bytes + 1));
  if (memory == nullptr) throw OutOfMemory("{} has no {} bytes for the results", device->driver().name(), bytes);
  return {memory, [device](std::byte* address) {
            try {
              device->driver().release(Memory::Device, address);
            } catch (const Error& error) {
              logMessage(LogLevel::Warning, error.what());
            }
          }};
}

/// Leaves the tracks, the vertices and the tracks' hits on the device. Only their numbers come to the host.
class DeviceCollector : public Module {
 public:
  void setUp(Harvest& harvest, bool fromArrays) {
    harvest_ = &harvest;
    const auto keep = parameter<std::string>("keep", "", {"track_hits, or nothing"});
    if (parameter<std::string>("quality", "all", results::aboutQuality()) != "all") {
      throw InputError("results on the device have all the tracks; choose among them by their quality");
    }
    if (keep.empty()) return;
    if (keep != results::kTrackHitsTable) {
      throw InputError("only tracks, vertices and track_hits can stay on the device, but the job keeps {}", keep);
    }
    lists_.emplace(input("trackHits"));
    if (fromArrays) {
      ids_.emplace(input("hits"));
    } else {
      labels_.emplace(input("hits"));
    }
  }

  void begin() override {
    harvest_->record = record_;
    harvest_->inputEvents = source().size();
    trackFields_ = inOrderOf("tracks", fieldsOfTracks());
    vertexFields_ = inOrderOf("vertices", fieldsOfVertices());
  }

  std::tuple<Pending<Span<RowCounts>>, Pending<Span<pixel::ClusterCounts>>> acquire(Step& step) const {
    const Span<RowCounts> counts = step.zeroed<RowCounts>(1);
    launchEach(step, CountRows{productsOf(step), counts});
    return {step.download(counts), step.download(step.get(clusters_).counts)};
  }

  void produce(Step& step, Arrived<Span<RowCounts>> counted, Arrived<Span<pixel::ClusterCounts>> clusters) const {
    if (step.event().warmUp) return;
    Listed listed{step.event().number, pixel::EventStatusCode::Reconstructed, (*clusters)[0], (*counted)[0]};
    const std::size_t trackWords = listed.rows.tracks * trackFields_.size();
    const std::size_t vertexWords = listed.rows.vertices * vertexFields_.size();
    const std::size_t hitWords = std::size_t{listed.rows.trackHits} * ListRows::kWordsOfTrackHit;
    listed.memory = harvest_->bench->allocate((trackWords + vertexWords + hitWords) * sizeof(std::uint32_t));
    auto* words = reinterpret_cast<std::uint32_t*>(listed.memory->data());
    listed.words = {words, words + trackWords, words + trackWords + vertexWords};
    launchEach(step, ListRows{productsOf(step), idsOf(step), step.borrow<Field>(std::as_bytes(std::span(trackFields_))),
                              step.borrow<Field>(std::as_bytes(std::span(vertexFields_))), listed.words[0],
                              listed.words[1], listed.words[2]});
    keep(step, std::move(listed));
  }

  void skip(Step& step, Skipped why) const {
    if (why == Skipped::Refused && !step.event().warmUp) keep(step, {step.event().number});
  }

  void finish(const JobEnd& /*end*/) override {
    Joiner events({infoOf("events")});
    for (const auto& entry : listed_) events.append(entry.second.event, {rowOf(entry.second)});
    harvest_->tables = events.take();
    harvest_->tables.push_back(join(infoOf("tracks"), 0, &RowCounts::tracks));
    harvest_->tables.push_back(join(infoOf("vertices"), 1, &RowCounts::vertices));
    if (lists_) harvest_->tables.push_back(join(infoOf(results::kTrackHitsTable), 2, &RowCounts::trackHits));
    listed_.clear();
  }

 private:
  struct Listed {
    std::uint64_t event;
    pixel::EventStatusCode status = pixel::EventStatusCode::Refused;
    pixel::ClusterCounts clusters{};
    RowCounts rows{};
    std::optional<Buffer> memory{};
    /// Of the three tables.
    std::array<std::uint32_t*, 3> words{};
  };

  Reconstructed productsOf(Step& step) const {
    checkLineage(step.get(vertices_), step.get(tracks_));
    return {step.get(tracks_), step.get(vertices_), lists_.has_value(),
            lists_ ? step.get(*lists_) : pixel::TrackHits{}};
  }

  Span<const std::uint64_t> idsOf(Step& step) const {
    if (ids_) return step.get(*ids_).values;
    if (!labels_) return {};
    const auto columns = step.get(*labels_).columns;
    const auto ids = std::ranges::find(columns, pixel::HitLabels::kId, &pixel::HitLabels::Column::name);
    if (ids == columns.end()) return {};
    return step.borrow<std::uint64_t>(std::as_bytes(std::span(ids->values)));
  }

  void keep(const Step& step, Listed listed) const {
    const std::scoped_lock lock(mutex_);
    listed_.emplace(step.event().ordinal, std::move(listed));
  }

  static Table rowOf(const Listed& listed) {
    const std::map<std::string, std::int64_t> values{{"modules", listed.clusters.modules},
                                                     {"digis", listed.clusters.digis},
                                                     {"clusters", listed.clusters.clusters},
                                                     {"tracks", listed.rows.tracks},
                                                     {"good_tracks", listed.rows.goodTracks},
                                                     {"vertices", listed.rows.vertices},
                                                     {"status", static_cast<std::int64_t>(listed.status)}};
    Table table{results::findStandardTable("events")->layout, 1};
    for (const ColumnInfo& column : *table.layout) {
      // The low bytes come first.
      const auto bytes = std::as_bytes(std::span(&values.at(column.name), 1)).first(bytesOf(column.type));
      table.columns.emplace_back(bytes.begin(), bytes.end());
    }
    return table;
  }

  JoinedTable join(results::TableInfo info, std::size_t place, std::uint32_t RowCounts::* count) const {
    constexpr std::size_t kAlignment = 256;
    const Workbench& bench = *harvest_->bench;
    JoinedTable table{.info = std::move(info), .onDevice = true};
    std::vector<JoinRows::Piece> pieces;
    pieces.reserve(listed_.size());
    for (const auto& [ordinal, listed] : listed_) {
      table.rows += listed.rows.*count;
      pieces.push_back({listed.event, table.rows, listed.words.at(place)});
    }
    const auto roomOf = [&](const ColumnInfo& column) {
      return roundUp(table.rows * bytesOf(column.type), kAlignment);
    };
    std::size_t bytes = 0;
    for (const ColumnInfo& column : table.info.columns) bytes += roomOf(column);
    const std::shared_ptr<std::byte> memory = memoryForCaller(bench.device(), bytes);

    std::vector<JoinRows::Target> targets;
    std::size_t words = 0;
    std::byte* next = memory.get();
    for (const ColumnInfo& column : table.info.columns) {
      const auto width = static_cast<std::uint32_t>(bytesOf(column.type) / sizeof(std::uint32_t));
      words += targets.empty() ? 0 : width;
      targets.push_back({reinterpret_cast<std::uint32_t*>(next), width});
      table.columns.emplace_back(memory, std::exchange(next, next + roomOf(column)));
    }
    const Buffer from = bench.upload(std::span(pieces));
    const Buffer to = bench.upload(std::span(targets));
    bench.forEach(
        JoinRows{{reinterpret_cast<JoinRows::Piece*>(from.data()), static_cast<std::uint32_t>(pieces.size())},
                 table.rows,
                 words,
                 {reinterpret_cast<JoinRows::Target*>(to.data()), static_cast<std::uint32_t>(targets.size())}});
    return table;
  }

  Reads<pixel::Tracks> tracks_ = input("tracks");
  Reads<pixel::Vertices> vertices_ = input("vertices");
  Reads<pixel::Clusters> clusters_ = input("clusters");
  std::optional<Reads<pixel::TrackHits>> lists_;
  std::optional<Reads<HitIds>> ids_;
  std::optional<Reads<pixel::HitLabels>> labels_;
  JobRecord record_ = jobRecord();

  Harvest* harvest_ = nullptr;
  std::vector<Field> trackFields_;
  std::vector<Field> vertexFields_;
  mutable std::mutex mutex_;
  /// By ordinal.
  mutable std::map<std::uint64_t, Listed> listed_;
};

}  // namespace

std::string addDeviceCollector(Registry& registry, Harvest& harvest, bool fromArrays) {
  constexpr const char* kType = "PythonResultOnDevice";
  registry.add<DeviceCollector>(
      kType, "hands Python tables on the device",
      [&harvest, fromArrays](DeviceCollector& collector) { collector.setUp(harvest, fromArrays); });
  return kType;
}

}  // namespace hitstream::python
