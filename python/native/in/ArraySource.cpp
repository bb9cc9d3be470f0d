#include "in/ArraySource.h"

#include "hitstream/base/Log.h"
#include "hitstream/phase1/Digis.h"
#include "in/ArrayTable.h"
#include "in/OrderHits.h"

namespace hitstream::python {
namespace {

/// What it takes over from the source of files.
struct SourceModel {
  bool hasGeometry;
  bool hasPage;
  bool asResults;
};

Span<Entry> sortEntries(Step& step, Span<Entry> entries, Order order) {
  if (step.backend() == Backend::Cpu) {
    if (!std::is_sorted(entries.begin(), entries.end(), order)) std::sort(entries.begin(), entries.end(), order);
    return entries;
  }
  Span<Entry> spare = step.allocate<Entry>(entries.size());
  for (std::uint32_t width = 1; width < entries.size(); width *= 2) {
    launchEach(step, MergeRuns{entries, spare, width, order});
    std::swap(entries, spare);
  }
  return entries;
}

template <class T>
Span<const T> uploaded(Step& step, const std::vector<T>& values) {
  const Upload<T> copy = step.upload<T>(static_cast<std::uint32_t>(values.size()));
  std::ranges::copy(values, copy.host.begin());
  return copy.device;
}

/// Kernels check and order the rows where the job runs, so arrays on a GPU stay there.
class ArraySource : public Source {
 public:
  struct Products {
    pixel::Hits hits;
    pixel::Clusters clusters;
    HitIds ids;
  };

  void setUp(const SourceModel& model, const ArrayFeed& feed) {
    feed_ = &feed;
    asResults_ = model.asResults;
    if (model.hasGeometry) geometry_.emplace(condition());
    if (!model.hasPage) return;
    detector_.emplace(condition());
    digis_.emplace(output("digis"));
    labels_.emplace(output("hits")).port().layout = &labelLayout_;
  }

  void begin() override {
    if (!originFile_.empty()) origin_ = pixel::BeamSpot::read(originFile_);
    form_ = {detector_ ? &detector_->constant() : nullptr, asResults_ || given().asResults};
    for (std::size_t i = 0; detector_ && i < form_.detector->layers.size(); ++i)
      layerNumbers_.push_back(form_.detector->numberOf(i));
    table_ = std::make_unique<ArrayTable>(given(), form_);
    labelLayout_ = table_->labels();
    for (const std::string& column : table_->ignoredColumns()) report("hits: the column '{}' is not used", column);
  }

  std::optional<std::uint64_t> size() const override { return given().events.size(); }

  std::uint64_t positionOf(std::uint64_t number) const override {
    const auto& events = given().events;
    const auto found = std::ranges::lower_bound(events, number, {}, &GivenHits::Event::number);
    if (found != events.end() && found->number == number) return static_cast<std::uint64_t>(found - events.begin());
    throw InputError("the hits have no event {}, which the list of events asks for", number);
  }

  /// Each further pass counts on from the last number.
  EventId identify(std::uint64_t position) const override {
    const auto& events = given().events;
    const std::uint64_t entry = position % events.size();
    const std::uint64_t pass = position / events.size();
    const std::uint64_t period = events.back().number - events.front().number + 1;
    if (pass > (INT64_MAX - events[entry].number) / period)
      throw InputError("the numbers of the events would overflow");
    return {events[entry].number + pass * period, entry};
  }

  std::optional<std::uint64_t> meanEventBytes() const override {
    return given().rows / given().events.size() * sizeof(pixel::HitPosition);
  }

  std::tuple<Products, Pending<Span<HitTally>>, Pending<Span<std::uint64_t>>> acquire(Step& step) const {
    // With the rows that are left out.
    constexpr std::size_t kMostRows = std::size_t{8} * pixel::kMaxHits;
    const GivenHits::Event& event = given().events[step.event().entry];
    if (event.rows > kMostRows) throw EventRefused("it has {} rows, and {} are the most", event.rows, kMostRows);
    const auto rows = static_cast<std::uint32_t>(event.rows);
    const ArrayTable::Arrays arrays = table_->arraysOf(given(), event, [&](Array array) {
      if (given().bench != nullptr) return array;
      array.data = reinterpret_cast<const std::byte*>(step.borrow<double>({array.data, rows * array.stride}).data());
      return array;
    });
    const MakeHits maker = makerOf(step, arrays, rows);
    launchEach(step, maker);
    for (const Span<Entry> numbers : {maker.byNumber, maker.byId}) {
      if (numbers.size() != 0) launchEach(step, FindTwins{sortEntries(step, numbers, {}), maker.tally});
    }
    const Span<Entry> sorted = sortEntries(step, maker.byPlace, {maker.made.data()});

    const auto positions = step.list<pixel::HitPosition>(rows);
    const std::uint32_t layers = detector_ ? maker.layers.size() : pixel::kLayers;
    const pixel::Hits hits{positions,
                           step.column<pixel::HitShape>(positions),
                           step.column<pixel::HitLocal>(positions),
                           step.column<std::uint32_t>(positions),
                           step.allocate<std::uint32_t>(layers + 1),
                           positions.counter()};
    const pixel::Clusters clusters{step.list<pixel::Cluster>(0),
                                   step.allocate<std::uint32_t>(geometry_ ? pixel::kModules + 1 : 0),
                                   step.zeroed<pixel::ClusterCounts>(1)};
    const auto labels = step.allocate<std::uint64_t>(rows * static_cast<std::uint32_t>(arrays.passed.size()));
    const bool hasModules = arrays.read[Column::Module].isGiven();
    launchEach(step, PlaceHits{maker.made, sorted, uploaded(step, arrays.passed), hasModules, maker.tally, hits,
                               clusters.counts, labels});
    const Span<const std::uint32_t> firstModules =
        geometry_ && !detector_ ? step.get(*geometry_).layerStart : Span<const std::uint32_t>{};
    launchEach(step, FindStarts{maker.made, sorted, hits, clusters.moduleStart, hasModules, firstModules});
    return {{hits, clusters, {{labels.data(), table_->hasIds() ? rows : 0}}},
            step.download(maker.tally),
            step.download(Span<std::uint64_t>(labels.data(), feed_->needsLabels ? labels.size() : 0))};
  }

  void produce(Step& step, const Products& products, Arrived<Span<HitTally>> tallies,
               Arrived<Span<std::uint64_t>> labels) const {
    const GivenHits::Event& event = given().events[step.event().entry];
    const HitTally tally = (*tallies)[0];
    if (tally.faults != 0) explain(event, step.host(beamSpot_));
    const std::size_t size = event.rows - tally.leftOut;
    if (size > maxHits_) throw EventRefused("it has {} hits, more than the {} that 'maxHits' allows", size, maxHits_);
    given().note(step.event().entry, tally.leftOut, table_->hasIds() ? 0 : tally.repeated);
    step.put(hits_, products.hits);
    step.put(clusters_, products.clusters);
    step.put(ids_, products.ids);
    if (digis_) step.put(*digis_, {step.allocate<pixel::Digi>(0), step.list<pixel::WordError>(0)});

    std::vector<pixel::HitLabels::Column> columns;
    for (const std::uint64_t* values = labels->begin(); values != labels->end(); values += event.rows) {
      const pixel::HitTable::Passed& passed = table_->passed()[columns.size()];
      columns.push_back(
          {passed.name, passed.isReal ? ColumnType::Float64 : ColumnType::Int64, {values, values + size}});
    }
    const auto& held = step.put(labelColumns_, std::move(columns));
    if (labels_) step.put(*labels_, {held});
  }

 private:
  const GivenHits& given() const { return *feed_->hits; }

  MakeHits makerOf(Step& step, const ArrayTable::Arrays& arrays, std::uint32_t rows) const {
    const pixel::BeamSpot& beam = step.host(beamSpot_);
    const bool asOnPage = form_.detector != nullptr && !form_.asResults;
    const Array ids = table_->hasIds() ? arrays.passed.front() : Array{};
    const Array& numbers = arrays.read[Column::Number];
    return {.columns = arrays.read,
            .ranges = table_->ranges(),
            .ids = ids,
            .constants = arrays.constants,
            .layers = form_.detector != nullptr ? uploaded(step, form_.detector->layers) : Span<const pixel::Layer>{},
            .layerNumbers = uploaded(step, layerNumbers_),
            .modules = geometry_ ? step.get(*geometry_).modules : Span<const pixel::ModuleGeometry>{},
            .unit = asOnPage ? form_.detector->unit : 1,
            .beam = beam,
            .origin = asOnPage && !geometry_ ? pixel::BeamSpot{} : origin_.value_or(beam),
            .moved = origin_.has_value(),
            .tolerance = tolerance_,
            .made = step.allocate<MadeHit>(rows),
            .byPlace = step.allocate<Entry>(rows),
            .byNumber = step.allocate<Entry>(numbers.isGiven() ? rows : 0),
            .byId = step.allocate<Entry>(ids.isGiven() && ids.data != numbers.data ? rows : 0),
            .tally = step.zeroed<HitTally>(1)};
  }

  [[noreturn]] void explain(const GivenHits::Event& event, const pixel::BeamSpot& beam) const {
    auto table = std::make_unique<ArrayTable>(given(), form_);
    table->turnTo(given(), event);
    const pixel::HitReader::Setup setup{geometry_ ? &geometry_->constant() : nullptr,
                                        [beam](std::uint64_t /*event*/) { return beam; }, tolerance_, origin_};
    pixel::HitReader reader(std::move(table), setup, event.rows);
    while (reader.read()) {
    }
    reader.take(event.number);
    throw InputError("hits: a row is faulty, or the arrays were changed during the run");
  }

  Needs<pixel::BeamSpot> beamSpot_ = condition();
  std::optional<Needs<pixel::Geometry>> geometry_;
  std::optional<Needs<pixel::Detector>> detector_;
  Writes<pixel::Hits> hits_ = output("hits");
  Writes<pixel::Clusters> clusters_ = output("clusters");
  Writes<HitIds> ids_ = output("hits");
  /// Holds what labels_ points to.
  Writes<std::vector<pixel::HitLabels::Column>> labelColumns_ = output("hits");
  std::optional<Writes<pixel::HitLabels>> labels_;
  std::optional<Writes<pixel::Digis>> digis_;
  float tolerance_ = parameter("tolerance", 0.F, {"how far from its sensor or layer a hit may lie", "cm"});
  std::uint32_t maxHits_ = parameter("maxHits", 0U, {"an event with more hits is refused"});
  std::filesystem::path originFile_ = inputFile("origin", "", {"the beam spot that the positions count from"});

  std::optional<pixel::BeamSpot> origin_;
  const ArrayFeed* feed_ = nullptr;
  bool asResults_ = true;
  pixel::HitTable::Form form_;
  std::unique_ptr<ArrayTable> table_;
  Layout labelLayout_;
  std::vector<std::int32_t> layerNumbers_;
};

}  // namespace

void readFromArrays(job::Job& job, const ArrayFeed& feed) {
  constexpr const char* kType = "PythonArrays";
  const Schedule& plan = job.plan();
  const Declarations& old =
      std::ranges::find(plan.nodes(), plan.source().label(), &Schedule::Node::label)->declarations();
  const auto needs = [&](const std::type_info& type) {
    return std::ranges::any_of(old.ports, [&](const Port& port) { return port.type == type; });
  };
  job::Edit edit{.type = kType};
  for (const char* name : {"tolerance", "maxHits", "origin"}) {
    const ParameterInfo* parameter = old.findParameter(name);
    if (parameter == nullptr) throw InputError("the job's source, '{}', does not take hits", old.config.label);
    edit.parameters.emplace(name, job::Edit::Value{parameter->value});
  }
  const ParameterInfo* asResults = old.findParameter("asResults");
  const SourceModel model{needs(typeid(pixel::Geometry)), needs(typeid(pixel::Detector)),
                          asResults == nullptr || asResults->value.as<bool>("asResults")};
  job.registry().add<ArraySource>(kType, "delivers the hits in a caller's arrays",
                                  [model, &feed](ArraySource& source) { source.setUp(model, feed); });
  job.overlay({.edits = {edit}});
}

}  // namespace hitstream::python
