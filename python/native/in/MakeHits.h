#pragma once

// The rules of HitReader for one row, in a form that a GPU can follow. They only tell whether a row is sound: an event
// that is not goes through HitReader, which says why.

#include <array>
#include <cmath>
#include <limits>

#include "ForEach.h"
#include "hitstream/kernel/Atomic.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/phase1/HitReader.h"
#include "in/Array.h"

namespace hitstream::python {

using Column = pixel::HitTable::Column;
inline constexpr std::size_t kHitColumns = std::tuple_size_v<decltype(pixel::HitTable::kColumns)>;

/// What a row has become.
struct MadeHit {
  pixel::HitPosition position;
  pixel::HitLocal local;
  pixel::HitShape shape;
  std::uint32_t charge;
  std::uint32_t layer;
  /// Of the columns hit and hit_id, or 0. They compare as those do.
  std::uint64_t number;
  std::uint64_t id;
};

/// A row, for sorting.
struct Entry {
  /// In `row`, for one in a layer that the detector does not list.
  static constexpr std::uint32_t kLeftOut = 1U << 31;

  std::uint64_t key;
  std::uint32_t row;
};

struct HitTally {
  std::uint32_t faults;
  std::uint32_t leftOut;
  std::uint32_t repeated;
};

struct MakeHits {
  static constexpr const char* kName = "MakeHits";
  static constexpr double kLargest = std::numeric_limits<float>::max();

  /// A real column has none.
  struct Range {
    double low;
    double high;
  };

  /// Only those that the reconstruction reads.
  std::array<Array, kHitColumns> columns;
  std::array<Range, kHitColumns> ranges;
  Array ids;
  /// The run and the luminosity block, of which an event has one.
  std::array<Array, 2> constants;
  /// Empty in the standard job.
  Span<const pixel::Layer> layers;
  /// What the column layer calls each.
  Span<const std::int32_t> layerNumbers;
  /// Empty without the Phase-1 geometry.
  Span<const pixel::ModuleGeometry> modules;
  /// Of the table, in cm.
  double unit;
  pixel::BeamSpot beam;
  /// What the positions count from.
  pixel::BeamSpot origin;
  /// Whether they were measured from another beam spot, so that their azimuths no longer hold.
  bool moved;
  float tolerance;

  Span<MadeHit> made;
  Span<Entry> byPlace;
  /// Each is empty unless its column is given.
  Span<Entry> byNumber;
  Span<Entry> byId;
  Span<HitTally> tally;

  HS_INLINE std::size_t size() const { return made.size(); }

  HS_INLINE void operator()(std::uint32_t row) const {
    MadeHit hit{};
    bool sound = isInRange(row);
    hit.layer = sound ? findLayer(row) : 0;
    const bool leftOut = layers.size() != 0 && hit.layer == layers.size();
    sound = sound && (leftOut || make(row, hit));
    if (!sound) atomic::add(tally[0].faults, 1U);
    if (leftOut) atomic::add(tally[0].leftOut, 1U);
    made[row] = hit;
    const std::uint32_t marked = leftOut ? row | Entry::kLeftOut : row;
    byPlace[row] = {keyOf(hit), marked};
    if (byNumber.size() != 0) byNumber[row] = {hit.number, marked};
    if (byId.size() != 0) byId[row] = {hit.id, marked};
  }

 private:
  HS_INLINE bool has(Column column) const { return columns[column].isGiven(); }
  HS_INLINE std::int64_t whole(Column column, std::uint32_t row, std::int64_t fallback = 0) const {
    return has(column) ? static_cast<std::int64_t>(columns[column].real(row)) : fallback;
  }
  /// As text is read.
  HS_INLINE double real(Column column, std::uint32_t row) const {
    return static_cast<float>(columns[column].real(row));
  }
  HS_INLINE static double larger(double a, double b) { return a > b ? a : b; }
  HS_INLINE static double within(double value, double bound) { return -larger(-larger(value, -bound), -bound); }

  HS_INLINE bool isInRange(std::uint32_t row) const {
    bool sound = true;
    for (std::size_t i = 0; i < kHitColumns; ++i) {
      if (!columns[i].isGiven()) continue;
      const double value = columns[i].real(row);
      const Range range = ranges[i];
      sound &= range.low == range.high ? std::fabs(value) <= kLargest : isWhole(value, range.low, range.high);
    }
    for (const Array& column : constants) sound &= !column.isGiven() || column.bits(row) == column.bits(0);
    return sound;
  }

  /// The number of layers if there is none.
  HS_INLINE std::uint32_t findLayer(std::uint32_t row) const {
    const std::int64_t module = whole(Column::Module, row, -1);
    const std::int64_t place = whole(Column::LayerPlace, row, INT64_MIN);
    const std::int64_t volume = whole(Column::Volume, row, INT64_MIN);
    const std::int64_t id = whole(Column::LayerId, row);
    std::uint32_t i = 0;
    for (; i < layers.size(); ++i) {
      const pixel::Layer& layer = layers[i];
      const bool holds = module >= layer.firstModule && module < layer.firstModule + layer.modules;
      if (holds || place == layerNumbers[i] || (volume == layer.volume && id == layer.id)) break;
    }
    return i;
  }

  HS_INLINE float length(Column column, std::uint32_t row, float fallback, double from = 0) const {
    return has(column) ? static_cast<float>(within(real(column, row) * unit - from, kLargest)) + 0.F : fallback;
  }

  HS_INLINE static pixel::Vector3 centreOf(const pixel::BeamSpot& spot, float z) {
    return {spot.position.x + spot.slopeX * z, spot.position.y + spot.slopeY * z, spot.position.z};
  }

  HS_INLINE pixel::HitPosition positionOf(std::uint32_t row) const {
    const float shift = beam.position.z - origin.position.z;
    const float z = length(Column::Z, row, 0, shift);
    const pixel::Vector3 from = centreOf(origin, z + shift);
    const pixel::Vector3 to = centreOf(beam, z);
    return pixel::hitPosition(length(Column::X, row, 0, double{to.x} - from.x),
                              length(Column::Y, row, 0, double{to.y} - from.y), z);
  }

  /// Replaces an error by the variance.
  HS_INLINE bool takeVariance(Column column, std::uint32_t row, float& value) const {
    constexpr double kBound = 1e30;
    if (!has(column) || (real(column, row) == 0 && layers.size() != 0)) {
      value *= value;
      return true;
    }
    value = static_cast<float>(within(real(column, row) * unit * unit, kBound));
    return value >= pixel::HitReader::kLeastVariance && value <= pixel::HitReader::kMostVariance;
  }

  HS_INLINE bool make(std::uint32_t row, MadeHit& hit) const {
    hit.position = positionOf(row);
    const std::int16_t azimuth = pixel::integerAzimuth(hit.position.x, hit.position.y);
    hit.shape = {static_cast<std::uint16_t>(whole(Column::Module, row)),
                 moved ? azimuth : static_cast<std::int16_t>(whole(Column::Azimuth, row, azimuth)),
                 static_cast<std::int16_t>(whole(Column::SizeX, row)),
                 static_cast<std::int16_t>(whole(Column::SizeY, row))};
    hit.charge = static_cast<std::uint32_t>(whole(Column::Charge, row));
    hit.number = static_cast<std::uint64_t>(whole(Column::Number, row));
    if (ids.isGiven()) hit.id = ids.bits(row) ^ (ids.kind == Array::Kind::Signed ? std::uint64_t{1} << 63 : 0);
    const bool isNear = modules.size() != 0 && has(Column::Module) ? putOnModule(hit) : isOnLayer(hit);
    hit.local.x = length(Column::LocalX, row, hit.local.x);
    hit.local.y = length(Column::LocalY, row, hit.local.y);
    const int turn = static_cast<std::int16_t>(hit.shape.phi - azimuth);
    return isNear && (turn < 0 ? -turn : turn) <= pixel::HitReader::kAzimuthTolerance &&
           takeVariance(Column::VarianceX, row, hit.local.varianceX) &&
           takeVariance(Column::VarianceY, row, hit.local.varianceY);
  }

  HS_INLINE bool isOnLayer(const MadeHit& hit) const {
    const pixel::Layer& layer = layers[hit.layer];
    const bool isDisc = layer.shape == pixel::Layer::Shape::Disc;
    const pixel::Vector3 centre = centreOf(beam, hit.position.z);
    const double x = double{hit.position.x} + centre.x;
    const double y = double{hit.position.y} + centre.y;
    const double z = double{hit.position.z} + centre.z;
    const double r = std::sqrt(x * x + y * y);
    const double along = isDisc ? r : z;
    const double across = std::fabs((isDisc ? z : r) - layer.position) - layer.thickness / 2;
    return larger(across, larger(layer.low - along, along - layer.high)) <= tolerance;
  }

  /// Gives the hit its local position, with errors in place of variances.
  HS_INLINE bool putOnModule(MadeHit& hit) const {
    const pixel::ModuleGeometry& sensor = modules[hit.shape.module];
    const pixel::Vector3 centre = centreOf(beam, hit.position.z);
    const double x = double{hit.position.x} + centre.x - sensor.centre.x;
    const double y = double{hit.position.y} + centre.y - sensor.centre.y;
    const double z = double{hit.position.z} + centre.z - sensor.centre.z;
    const auto along = [&](pixel::Vector3 axis) { return x * axis.x + y * axis.y + z * axis.z; };
    const double u = larger(0, std::fabs(along(sensor.axisX)) - pixel::RowAxis::kCentre * sensor.x.pitch);
    const double v = larger(0, std::fabs(along(sensor.axisY)) - pixel::ColumnAxis::kCentre * sensor.y.pitch);
    const double w = along(sensor.axisZ);
    hit.local = {static_cast<float>(along(sensor.axisX)), static_cast<float>(along(sensor.axisY)), sensor.x.errorLong,
                 sensor.y.errorLong};
    return std::sqrt(u * u + v * v + w * w) <= tolerance;
  }

  /// The start of the order of hits, which settles nearly every comparison.
  HS_INLINE std::uint64_t keyOf(const MadeHit& hit) const {
    std::uint32_t x = 0;
    memcpy(&x, &hit.position.x, sizeof(x));
    x = hit.position.x < 0 ? ~x : x | 1U << 31;
    const std::uint64_t number = hit.number < UINT32_MAX ? hit.number : UINT32_MAX;
    return std::uint64_t{hit.layer} << 48 | std::uint64_t{hit.shape.module} << 32 | (has(Column::Number) ? number : x);
  }
};

}  // namespace hitstream::python
