#include "hitstream/phase1/HitReader.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "hitstream/base/Error.h"

namespace hitstream::pixel {
namespace {

/// Holds every value, so that rows that tie are the same.
auto orderOf(const HitReader::Row& row) {
  const HitsFile::Hit& hit = row.hit;
  return std::tie(row.layer, hit.shape.module, row.number, hit.position.x, hit.position.y, hit.position.z,
                  hit.local.varianceX, hit.local.varianceY, hit.shape.sizeY, hit.shape.sizeX, hit.shape.phi, hit.charge,
                  hit.local.x, hit.local.y);
}

auto spotOf(const HitsFile::Hit& hit) {
  return std::tie(hit.shape.module, hit.position.x, hit.position.y, hit.position.z);
}

/// Adding zero turns -0 into 0, which would tie with it.
template <class T>
T valueOr(const HitTable::Row& row, HitTable::Column column, T fallback) {
  return std::isnan(row.values[column]) ? fallback : static_cast<T>(row.values[column] + 0.0);
}

const char* lengthUnit(double cm) {
  if (cm == 1) return "cm";
  return cm < 1 ? "mm" : "m";
}

}  // namespace

HitReader::HitReader(std::unique_ptr<HitTable> table, Setup setup, std::size_t mostHits, bool mayBeEmpty)
    : table_(std::move(table)),
      setup_(std::move(setup)),
      detector_(table_->form().detector),
      unit_(table_->form().asResults ? 1 : detector_->unit),
      mostHits_(mostHits),
      mayEnd_(mayBeEmpty) {
  if (detector_ == nullptr) return;
  for (std::size_t i = 0; i < detector_->layers.size(); ++i) layerNumbers_.push_back(detector_->numberOf(i));
}

std::optional<std::uint64_t> HitReader::read() {
  if (!table_->read(row_)) {
    if (!mayEnd_) fail("the table ends without a hit");
    return std::nullopt;
  }
  mayEnd_ = true;
  const auto number = valueOr<std::uint64_t>(row_, HitTable::Event, 0);
  Gathering& event = events_[number];
  if (event.size + event.leftOut == 0) {
    event.first = row_.place;
    event.beam = setup_.beam(number);
    event.run = row_.run;
  }
  if (row_.run != event.run) {
    fail(fmt::format("event {} is in {:.80}, but {} has it in {:.80}; give each event a number of its own", number,
                     row_.run, table_->rowName(event.first.line), event.run));
  }
  event.lastLine = line();
  const std::optional<std::uint32_t> layer = findLayer();
  if (!layer) {
    ++event.leftOut;
    return number;
  }
  const Row row{makeHit(event.beam, *layer), valueOr<std::int64_t>(row_, HitTable::Number, -1), line(), *layer,
                static_cast<std::uint32_t>(event.rows.size())};
  if (++event.size > mostHits_) return number;
  event.rows.push_back(row);
  event.passed.insert(event.passed.end(), row_.passed.begin(), row_.passed.end());
  return number;
}

std::optional<std::uint32_t> HitReader::findLayer() const {
  if (detector_ == nullptr) return 0;
  const std::vector<Layer>& layers = detector_->layers;
  const auto& values = row_.values;
  // What does not locate the hit is NaN, for which no comparison holds.
  const auto found = std::ranges::find_if(layers, [&](const Layer& layer) {
    return values[HitTable::LayerPlace] == layerNumbers_[&layer - layers.data()] ||
           (values[HitTable::Volume] == layer.volume && values[HitTable::LayerId] == layer.id) ||
           (values[HitTable::Module] >= layer.firstModule &&
            values[HitTable::Module] < layer.firstModule + layer.modules);
  });
  if (found == layers.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - layers.begin());
}

void HitReader::keepNoRows() {
  mostHits_ = 0;
  for (auto& entry : events_) {
    entry.second.rows = std::vector<Row>();
    entry.second.passed = std::vector<long double>();
  }
}

HitReader::Event HitReader::take(std::uint64_t number) {
  Gathering gathered = std::move(events_.at(number));
  events_.erase(events_.begin(), events_.upper_bound(number));
  std::vector<Row>& rows = gathered.rows;
  Event event{.number = number, .size = gathered.size, .hits = {}, .leftOut = gathered.leftOut};
  if (rows.size() != event.size) rows.clear();
  const bool numbered = !rows.empty() && rows.front().number >= 0;
  if (numbered) refuseTwins(number, rows, "hit", [](const Row& row) { return row.number; });
  const auto idOf = [&, hasIds = table_->hasIds(), width = table_->passed().size()](const Row& row) {
    return hasIds ? gathered.passed[row.place * width] : 0;
  };
  if (table_->hasIds()) refuseTwins(number, rows, HitLabels::kId, idOf);
  const auto before = [&](const Row& a, const Row& b) {
    const auto order = orderOf(a) <=> orderOf(b);
    return std::is_neq(order) ? std::is_lt(order) : idOf(a) < idOf(b);
  };
  if (!std::ranges::is_sorted(rows, before)) std::ranges::stable_sort(rows, before);
  event.hits.reserve(rows.size());
  for (const Row& row : rows) {
    event.renumbered |= numbered && row.number != std::ssize(event.hits);
    event.repeated += !event.hits.empty() && spotOf(event.hits.back()) == spotOf(row.hit) ? 1 : 0;
    event.hits.push_back(row.hit);
  }
  if (detector_ == nullptr) return event;
  // Rows with different ids are no slip.
  if (table_->hasIds()) event.repeated = 0;
  event.hasModules = !std::isnan(row_.values[HitTable::Module]);
  event.layerStart.resize(detector_->layers.size() + 1);
  for (const Row& row : rows) ++event.layerStart[row.layer + 1];
  std::partial_sum(event.layerStart.begin(), event.layerStart.end(), event.layerStart.begin());
  event.labels = labelsOf(gathered);
  return event;
}

std::vector<HitLabels::Column> HitReader::labelsOf(const Gathering& event) const {
  const std::vector<HitTable::Passed>& passed = table_->passed();
  std::vector<HitLabels::Column> labels;
  for (std::size_t i = 0; i < passed.size(); ++i) {
    if (!passed[i].fault.empty()) continue;
    const bool isReal = passed[i].isReal;
    std::vector<std::uint64_t> values(event.rows.size());
    std::ranges::transform(event.rows, values.begin(), [&](const Row& row) {
      const long double value = event.passed[row.place * passed.size() + i];
      if (isReal) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
      return value < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value))
                       : static_cast<std::uint64_t>(value);
    });
    labels.push_back({passed[i].name, isReal ? ColumnType::Float64 : ColumnType::Int64, std::move(values)});
  }
  return labels;
}

float HitReader::length(HitTable::Column column, float fallback, double origin) const {
  constexpr double kLargest = std::numeric_limits<float>::max();
  if (std::isnan(row_.values[column])) return fallback;
  return static_cast<float>(std::clamp(row_.values[column] * unit_ - origin, -kLargest, kLargest)) + 0.F;
}

HitPosition HitReader::positionFrom(const BeamSpot& beam) const {
  const bool fromBeam = table_->form().asResults || setup_.geometry != nullptr;
  const BeamSpot origin = fromBeam ? setup_.origin.value_or(beam) : BeamSpot{};
  const float shift = beam.position.z - origin.position.z;
  const float z = length(HitTable::Z, 0, shift);
  const Vector3 from = origin.centreAt(z + shift);
  const Vector3 to = beam.centreAt(z);
  return hitPosition(length(HitTable::X, 0, double{to.x} - from.x), length(HitTable::Y, 0, double{to.y} - from.y), z);
}

HitsFile::Hit HitReader::makeHit(const BeamSpot& spot, std::uint32_t layer) const {
  using Table = HitTable;
  const HitPosition position = positionFrom(spot);
  const Vector3 beam = spot.centreAt(position.z);
  const auto index = valueOr<std::uint16_t>(row_, Table::Module, 0);
  // What holds unless the table gives it, with errors in place of variances.
  HitLocal usual{};
  if (setup_.geometry != nullptr && !std::isnan(row_.values[Table::Module])) {
    const ModuleGeometry& module = setup_.geometry->modules.at(index);
    const Vector3 projected = onModule(position, beam, index);
    usual = {projected.x, projected.y, module.x.errorLong, module.y.errorLong};
  } else {
    checkOnLayer(position, beam, layer);
  }
  // Braces fix the order of evaluation, and so which fault is reported.
  return {position,
          {length(Table::LocalX, usual.x), length(Table::LocalY, usual.y), variance(Table::VarianceX, usual.varianceX),
           variance(Table::VarianceY, usual.varianceY)},
          {index, azimuth(position), valueOr<std::int16_t>(row_, Table::SizeX, 0),
           valueOr<std::int16_t>(row_, Table::SizeY, 0)},
          valueOr(row_, Table::Charge, 0U)};
}

void HitReader::checkOnLayer(const HitPosition& position, Vector3 beam, std::uint32_t index) const {
  const Layer& layer = detector_->layers[index];
  const double x = double{position.x} + beam.x;
  const double y = double{position.y} + beam.y;
  const double z = double{position.z} + beam.z;
  const double r = std::sqrt(x * x + y * y);
  const double along = layer.isDisc() ? r : z;
  const double across = std::abs((layer.isDisc() ? z : r) - layer.position) - layer.thickness / 2;
  const double distance = std::max({across, layer.low - along, along - layer.high});
  if (distance <= setup_.tolerance) return;
  fail(
      fmt::format("the hit, at r = {:.4g} and z = {:.4g} cm, lies {:.3g} cm from layer {} of the detector {}, and "
                  "'tolerance' allows {:.3g}; check the detector, the layers' numbers, and that lengths are in {}",
                  r, z, distance, index, detector_->name, setup_.tolerance, lengthUnit(unit_)));
}

/// The hit in its module's frame. One that is far from the sensor betrays other units, or another detector.
Vector3 HitReader::onModule(const HitPosition& position, Vector3 beam, unsigned index) const {
  const ModuleGeometry& module = setup_.geometry->modules[index];
  const double x = double{position.x} + beam.x - module.centre.x;
  const double y = double{position.y} + beam.y - module.centre.y;
  const double z = double{position.z} + beam.z - module.centre.z;
  const auto along = [&](Vector3 axis) { return x * axis.x + y * axis.y + z * axis.z; };
  const auto beyond = [](double offset, float edge) { return std::max(0.0, std::abs(offset) - edge); };
  const double distance =
      std::hypot(beyond(along(module.axisX), RowAxis::kCentre * module.x.pitch),
                 beyond(along(module.axisY), ColumnAxis::kCentre * module.y.pitch), along(module.axisZ));
  if (distance > setup_.tolerance) {
    fail(
        fmt::format("the hit lies {:.3g} cm from module {}, and 'tolerance' allows {:.3g}; positions must be in cm "
                    "and relative to the beam spot, and modules count from 0 in the geometry of --data",
                    distance, index, setup_.tolerance));
  }
  return {static_cast<float>(along(module.axisX)), static_cast<float>(along(module.axisY)), 0};
}

float HitReader::variance(HitTable::Column column, float error) const {
  const double given = row_.values[column];
  if (std::isnan(given) || (given == 0 && detector_ != nullptr)) return error * error;
  const auto value = static_cast<float>(unit_ == 1 ? given : std::clamp(given * unit_ * unit_, -1e30, 1e30));
  if (value < kLeastVariance || value > kMostVariance) {
    fail(fmt::format("{} is {}, which is not from {} to {} cm^2", HitTable::kColumns[column].heading.name, value,
                     kLeastVariance, kMostVariance));
  }
  return value;
}

std::int16_t HitReader::azimuth(const HitPosition& position) const {
  const std::int16_t computed = integerAzimuth(position.x, position.y);
  if (setup_.origin) return computed;
  const std::int16_t given = valueOr(row_, HitTable::Azimuth, computed);
  if (std::abs(static_cast<std::int16_t>(given - computed)) > kAzimuthTolerance) {
    fail(fmt::format("iphi is {}, but x and y give {}; correct it, or leave the column out", given, computed));
  }
  return given;
}

template <class Id>
void HitReader::refuseTwins(std::uint64_t event, const std::vector<Row>& rows, std::string_view column, Id idOf) const {
  if (std::ranges::adjacent_find(rows, std::greater_equal{}, idOf) == rows.end()) return;
  std::vector<std::pair<long double, std::size_t>> numbers;
  numbers.reserve(rows.size());
  for (const Row& row : rows) numbers.emplace_back(idOf(row), row.line);
  std::ranges::sort(numbers);
  for (std::size_t i = 1; i < numbers.size(); ++i) {
    if (numbers[i].first != numbers[i - 1].first) continue;
    table_->failAt(numbers[i].second, fmt::format("event {} already has a {} {:.0f}, in {}", event, column,
                                                  numbers[i].first, table_->rowName(numbers[i - 1].second)));
  }
}

}  // namespace hitstream::pixel
