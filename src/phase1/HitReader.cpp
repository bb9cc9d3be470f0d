#include "hitstream/phase1/HitReader.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "hitstream/base/Error.h"

namespace hitstream::pixel {
namespace {

/// In cm^2: errors from 10 nm to 1 cm, within which the fit's weights stay finite.
constexpr float kLeastVariance = 1e-12F;
constexpr float kMostVariance = 1;
/// About 6 mrad, which covers positions that were rounded to 0.1 mm.
constexpr int kAzimuthTolerance = 64;

/// Holds every value, so that rows that tie are the same.
auto orderOf(const HitReader::Row& row) {
  const HitsFile::Hit& hit = row.hit;
  return std::tie(hit.shape.module, row.number, hit.position.x, hit.position.y, hit.position.z, hit.local.varianceX,
                  hit.local.varianceY, hit.shape.sizeY, hit.shape.sizeX, hit.shape.phi, hit.charge, hit.local.x,
                  hit.local.y);
}

auto spotOf(const HitsFile::Hit& hit) {
  return std::tie(hit.shape.module, hit.position.x, hit.position.y, hit.position.z);
}

/// Adding zero turns -0 into 0, which would tie with it.
template <class T>
T valueOr(const HitTable::Row& row, HitTable::Column column, T fallback) {
  return std::isnan(row.values[column]) ? fallback : static_cast<T>(row.values[column] + 0.0);
}

}  // namespace

HitReader::HitReader(std::unique_ptr<HitTable> table, const HitsFile::Detector& detector, std::size_t mostHits,
                     bool mayBeEmpty)
    : table_(std::move(table)), detector_(detector), mostHits_(mostHits), mayEnd_(mayBeEmpty) {}

std::optional<std::uint64_t> HitReader::read() {
  if (!table_->read(row_)) {
    if (!mayEnd_) fail("the table ends without a hit");
    return std::nullopt;
  }
  mayEnd_ = true;
  const auto number = valueOr<std::uint64_t>(row_, HitTable::Event, 0);
  Gathering& event = events_[number];
  if (event.size++ == 0) {
    event.first = row_.place;
    event.beam = detector_.beam(number);
    event.run = row_.run;
  }
  if (row_.run != event.run) {
    fail(fmt::format("event {} is in {:.80}, but {} has it in {:.80}; give each event a number of its own", number,
                     row_.run, table_->rowName(event.first.line), event.run));
  }
  event.lastLine = line();
  const Row row{makeHit(event.beam), valueOr<std::int64_t>(row_, HitTable::Number, -1), line()};
  if (event.size <= mostHits_) event.rows.push_back(row);
  return number;
}

void HitReader::keepNoRows() {
  mostHits_ = 0;
  for (auto& entry : events_) entry.second.rows = std::vector<Row>();
}

HitReader::Event HitReader::take(std::uint64_t number) {
  Event event{number, events_.at(number).size, {}};
  std::vector<Row> rows = std::move(events_.at(number).rows);
  events_.erase(events_.begin(), events_.upper_bound(number));
  if (rows.size() != event.size) return event;
  const bool numbered = rows.front().number >= 0;
  if (numbered) refuseTwins(number, rows);
  if (!std::ranges::is_sorted(rows, {}, orderOf)) std::ranges::sort(rows, {}, orderOf);
  event.hits.reserve(rows.size());
  for (const Row& row : rows) {
    event.renumbered |= numbered && row.number != std::ssize(event.hits);
    event.repeated += !event.hits.empty() && spotOf(event.hits.back()) == spotOf(row.hit) ? 1 : 0;
    event.hits.push_back(row.hit);
  }
  return event;
}

HitsFile::Hit HitReader::makeHit(Vector3 beam) const {
  using Table = HitTable;
  const HitPosition position =
      hitPosition(valueOr(row_, Table::X, 0.F), valueOr(row_, Table::Y, 0.F), valueOr(row_, Table::Z, 0.F));
  const auto index = valueOr<std::uint16_t>(row_, Table::Module, 0);
  const ModuleGeometry& module = detector_.geometry.modules[index];
  const Vector3 projected = onModule(position, beam, index);
  // Braces fix the order of evaluation, and so which fault is reported.
  return {position,
          {valueOr(row_, Table::LocalX, projected.x), valueOr(row_, Table::LocalY, projected.y),
           variance(Table::VarianceX, module.x), variance(Table::VarianceY, module.y)},
          {index, azimuth(position), valueOr<std::int16_t>(row_, Table::SizeX, 0),
           valueOr<std::int16_t>(row_, Table::SizeY, 0)},
          valueOr(row_, Table::Charge, 0U)};
}

/// The hit in its module's frame. One that is far from the sensor betrays other units, or another detector.
Vector3 HitReader::onModule(const HitPosition& position, Vector3 beam, unsigned index) const {
  const ModuleGeometry& module = detector_.geometry.modules[index];
  const double x = double{position.x} + beam.x - module.centre.x;
  const double y = double{position.y} + beam.y - module.centre.y;
  const double z = double{position.z} + beam.z - module.centre.z;
  const auto along = [&](Vector3 axis) { return x * axis.x + y * axis.y + z * axis.z; };
  const auto beyond = [](double offset, float edge) { return std::max(0.0, std::abs(offset) - edge); };
  const double distance =
      std::hypot(beyond(along(module.axisX), RowAxis::kCentre * module.x.pitch),
                 beyond(along(module.axisY), ColumnAxis::kCentre * module.y.pitch), along(module.axisZ));
  if (distance > detector_.tolerance) {
    fail(
        fmt::format("the hit lies {:.3g} cm from module {}, and 'tolerance' allows {:.3g}; positions must be in cm "
                    "and relative to the beam spot, and modules count from 0 in the geometry of --data",
                    distance, index, detector_.tolerance));
  }
  return {static_cast<float>(along(module.axisX)), static_cast<float>(along(module.axisY)), 0};
}

float HitReader::variance(HitTable::Column column, const AxisResponse& response) const {
  if (std::isnan(row_.values[column])) return response.errorLong * response.errorLong;
  const float value = valueOr(row_, column, 0.F);
  if (value < kLeastVariance || value > kMostVariance) {
    fail(fmt::format("{} is {}, which is not from {} to {} cm^2", HitTable::kColumns[column].heading.name, value,
                     kLeastVariance, kMostVariance));
  }
  return value;
}

std::int16_t HitReader::azimuth(const HitPosition& position) const {
  const std::int16_t computed = integerAzimuth(position.x, position.y);
  const std::int16_t given = valueOr(row_, HitTable::Azimuth, computed);
  if (std::abs(static_cast<std::int16_t>(given - computed)) > kAzimuthTolerance) {
    fail(fmt::format("iphi is {}, but x and y give {}; correct it, or leave the column out", given, computed));
  }
  return given;
}

void HitReader::refuseTwins(std::uint64_t event, const std::vector<Row>& rows) const {
  if (std::ranges::adjacent_find(rows, std::greater_equal{}, &Row::number) == rows.end()) return;
  std::vector<std::pair<std::int64_t, std::size_t>> numbers;
  numbers.reserve(rows.size());
  for (const Row& row : rows) numbers.emplace_back(row.number, row.line);
  std::ranges::sort(numbers);
  for (std::size_t i = 1; i < numbers.size(); ++i) {
    if (numbers[i].first != numbers[i - 1].first) continue;
    table_->failAt(numbers[i].second, fmt::format("event {} already has a hit {}, in {}", event, numbers[i].first,
                                                  table_->rowName(numbers[i - 1].second)));
  }
}

}  // namespace hitstream::pixel
