#include "hitstream/phase1/HitsFile.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include "hitstream/base/Error.h"
#include "hitstream/io/TextTable.h"

namespace hitstream::pixel {
namespace {

/// The places in kColumns.
enum Column : std::uint8_t {
  EventNumber,
  Module,
  X,
  Y,
  Z,
  HitNumber,
  LocalX,
  LocalY,
  VarianceX,
  VarianceY,
  Azimuth,
  Charge,
  SizeX,
  SizeY
};

constexpr auto kColumns = std::to_array<TextTable::Column>({
    {"event", true},
    {"module", true},
    {"x", true, "cm"},
    {"y", true, "cm"},
    {"z", true, "cm"},
    {"hit", false},
    {"x_local", false, "cm"},
    {"y_local", false, "cm"},
    {"x_local_var", false, "cm^2"},
    {"y_local_var", false, "cm^2"},
    {"iphi", false},
    {"charge", false},
    {"size_x", false},
    {"size_y", false},
});

/// Of an event or a hit. A spreadsheet keeps 15 digits.
constexpr std::int64_t kLargestNumber = 999'999'999'999'999;
/// In cm^2: errors from 10 nm to 1 cm, within which the fit's weights stay finite.
constexpr float kLeastVariance = 1e-12F;
constexpr float kMostVariance = 1;
/// About 6 mrad, which covers positions that were rounded to 0.1 mm.
constexpr int kAzimuthTolerance = 64;

struct Row {
  HitsFile::Hit hit;
  /// 0 without a hit column.
  std::int64_t number;
  std::size_t line;

  /// Holds every value, so that rows that tie are the same.
  auto order() const {
    return std::tie(hit.shape.module, number, hit.position.x, hit.position.y, hit.position.z, hit.local.varianceX,
                    hit.local.varianceY, hit.shape.sizeY, hit.shape.sizeX, hit.shape.phi, hit.charge, hit.local.x,
                    hit.local.y);
  }
};

class Parser {
 public:
  Parser(const std::string& name, std::span<const std::byte> bytes, const HitsFile::Detector& detector)
      : table_(name, bytes, kColumns), detector_(detector) {}

  HitsFile run() {
    while (table_.next()) readRow();
    if (events_.empty()) table_.fail("the table ends without a hit");
    HitsFile file{{}, table_.otherHeadings()};
    for (auto& [number, event] : events_) {
      std::vector<Row> rows = std::move(event.rows);
      if (table_.hasColumn(HitNumber)) refuseTwins(number, rows);
      std::ranges::sort(rows, {}, &Row::order);
      auto& hits = file.events.emplace_back(HitsFile::Event{number, {}}).hits;
      hits.reserve(rows.size());
      for (const Row& row : rows) {
        file.renumbered |= table_.hasColumn(HitNumber) && row.number != std::ssize(hits);
        hits.push_back(row.hit);
      }
    }
    return file;
  }

 private:
  struct Event {
    Vector3 beam;
    std::vector<Row> rows;
  };

  /// Adding zero turns -0 into 0, which would tie with it.
  float real(Column column) { return table_.real(column) + 0.F; }
  float realOr(Column column, float fallback) { return table_.hasValue(column) ? real(column) : fallback; }

  template <class T>
  T integerOr(Column column, T fallback) {
    if (!table_.hasValue(column)) return fallback;
    return static_cast<T>(table_.integer(column, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  }

  void readRow() {
    // Braces fix the order of evaluation, and so which fault is reported.
    const Vector3 given{real(X), real(Y), real(Z)};
    const HitPosition position = hitPosition(given.x, given.y, given.z);
    const auto number = static_cast<std::uint64_t>(table_.integer(EventNumber, 0, kLargestNumber));
    const auto index = static_cast<std::uint16_t>(table_.integer(Module, 0, kModules - 1));
    const auto [event, isNew] = events_.try_emplace(number);
    if (isNew) event->second.beam = detector_.beam(number);

    const ModuleGeometry& module = detector_.geometry.modules[index];
    const Vector3 projected = onModule(position, event->second.beam, index);
    const HitLocal local{realOr(LocalX, projected.x), realOr(LocalY, projected.y), variance(VarianceX, module.x),
                         variance(VarianceY, module.y)};
    const HitShape shape{index, azimuth(position), integerOr<std::int16_t>(SizeX, 0),
                         integerOr<std::int16_t>(SizeY, 0)};
    event->second.rows.push_back({{position, local, shape, integerOr<std::uint32_t>(Charge, 0)},
                                  table_.hasColumn(HitNumber) ? table_.integer(HitNumber, 0, kLargestNumber) : 0,
                                  table_.line()});
  }

  /// The hit in its module's frame. One that is far from the sensor betrays other units, or another detector.
  Vector3 onModule(const HitPosition& position, Vector3 beam, unsigned index) const {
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
      table_.fail(
          fmt::format("the hit lies {:.3g} cm from module {}, and 'tolerance' allows {:.3g}; positions must be in cm "
                      "and relative to the beam spot, and modules count from 0 in the geometry of --data",
                      distance, index, detector_.tolerance));
    }
    return {static_cast<float>(along(module.axisX)), static_cast<float>(along(module.axisY)), 0};
  }

  float variance(Column column, const AxisResponse& response) {
    if (!table_.hasValue(column)) return response.errorLong * response.errorLong;
    const float value = real(column);
    if (value < kLeastVariance || value > kMostVariance) {
      table_.fail(fmt::format("{} is {}, which is not from {} to {} cm^2", kColumns[column].name, value, kLeastVariance,
                              kMostVariance));
    }
    return value;
  }

  std::int16_t azimuth(const HitPosition& position) {
    const std::int16_t computed = integerAzimuth(position.x, position.y);
    const std::int16_t given = integerOr(Azimuth, computed);
    if (std::abs(static_cast<std::int16_t>(given - computed)) > kAzimuthTolerance) {
      table_.fail(fmt::format("iphi is {}, but x and y give {}; correct it, or leave the column out", given, computed));
    }
    return given;
  }

  void refuseTwins(std::uint64_t event, const std::vector<Row>& rows) const {
    std::vector<std::pair<std::int64_t, std::size_t>> numbers;
    numbers.reserve(rows.size());
    for (const Row& row : rows) numbers.emplace_back(row.number, row.line);
    std::ranges::sort(numbers);
    for (std::size_t i = 1; i < numbers.size(); ++i) {
      if (numbers[i].first != numbers[i - 1].first) continue;
      table_.failAt(numbers[i].second, fmt::format("event {} already has a hit {}, in line {}", event, numbers[i].first,
                                                   numbers[i - 1].second));
    }
  }

  TextTable table_;
  const HitsFile::Detector& detector_;
  std::map<std::uint64_t, Event> events_;
};

}  // namespace

HitsFile HitsFile::parse(const std::string& name, std::span<const std::byte> bytes, const Detector& detector) {
  return Parser(name, bytes, detector).run();
}

}  // namespace hitstream::pixel
