#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/phase1/HitTable.h"
#include "hitstream/phase1/HitsFile.h"
#include "hitstream/tracker/HitLabels.h"

namespace hitstream::pixel {

/// Checks the rows of a table of hits, fills in what they leave out, and gathers them by event. Faults throw
/// InputError.
class HitReader {
 public:
  /// In cm^2: errors from 10 nm to 1 cm, within which the fit's weights stay finite.
  static constexpr float kLeastVariance = 1e-12F;
  static constexpr float kMostVariance = 1;
  /// About 6 mrad, which covers positions that were rounded to 0.1 mm.
  static constexpr int kAzimuthTolerance = 64;

  /// As HitsFile::Detector.
  struct Setup {
    /// It may be null if the table's form has a detector. With it, positions count from the beam spot.
    const Geometry* geometry;
    std::function<BeamSpot(std::uint64_t)> beam;
    /// How far from its module's sensor, or else from its layer, a hit may be, in cm.
    float tolerance;
    /// For positions that count from a beam spot: that one, if it is another.
    std::optional<BeamSpot> origin{};
  };

  struct Row {
    HitsFile::Hit hit;
    /// Negative without a hit column.
    std::int64_t number;
    std::size_t line;
    /// 0 in the standard job.
    std::uint32_t layer;
    /// Among the rows that were kept of its event.
    std::uint32_t place;
  };

  /// What has been read of an event.
  struct Gathering {
    TextTable::Bookmark first;
    std::size_t lastLine = 0;
    /// Counts the rows that were not kept too.
    std::size_t size = 0;
    /// The rows in layers that the detector does not list, which count for nothing else.
    std::size_t leftOut = 0;
    std::vector<Row> rows;
    /// HitTable::Row::passed, row by row.
    std::vector<long double> passed;
    BeamSpot beam{};
    std::string run;
  };

  struct Event {
    std::uint64_t number = 0;
    std::size_t size = 0;
    /// In the order of their layers and modules, whatever that of the rows. Empty unless all were kept.
    std::vector<HitsFile::Hit> hits;
    /// Whether the table gives hit numbers that are not their places here.
    bool renumbered = false;
    /// The hits that have the module and the position of the one before.
    std::size_t repeated = 0;
    std::size_t leftOut = 0;
    bool hasModules = true;
    /// As in Hits. Empty in the standard job.
    std::vector<std::uint32_t> layerStart{};
    std::vector<HitLabels::Column> labels{};
  };

  /// It keeps at most `mostHits` rows of an event. What `setup` points to must outlive it.
  HitReader(std::unique_ptr<HitTable> table, Setup setup, std::size_t mostHits, bool mayBeEmpty = false);

  HitTable& table() const { return *table_; }
  /// Of the last row.
  std::size_t line() const { return row_.place.line; }

  /// Reads a row, and returns the number of its event. Nothing at the end. A table without a row is a fault.
  std::optional<std::uint64_t> read();
  const std::map<std::uint64_t, Gathering>& events() const { return events_; }
  /// Takes one of events() out, and drops those with lower numbers.
  Event take(std::uint64_t number);
  /// Drops the rows that were kept, and from now on only checks and counts them.
  void keepNoRows();

 private:
  /// Nothing if the detector does not list it.
  std::optional<std::uint32_t> findLayer() const;
  HitsFile::Hit makeHit(const BeamSpot& spot, std::uint32_t layer) const;
  HitPosition positionFrom(const BeamSpot& beam) const;
  void checkOnLayer(const HitPosition& position, Vector3 beam, std::uint32_t index) const;
  /// In cm, less `origin`.
  float length(HitTable::Column column, float fallback, double origin = 0) const;
  std::vector<HitLabels::Column> labelsOf(const Gathering& event) const;
  Vector3 onModule(const HitPosition& position, Vector3 beam, unsigned index) const;
  float variance(HitTable::Column column, float error) const;
  std::int16_t azimuth(const HitPosition& position) const;
  template <class Id>
  void refuseTwins(std::uint64_t event, const std::vector<Row>& rows, std::string_view column, Id idOf) const;
  [[noreturn]] void fail(std::string_view cause) const { table_->failAt(line(), cause); }

  std::unique_ptr<HitTable> table_;
  Setup setup_;
  /// Null in the standard job.
  const Detector* detector_;
  std::vector<std::int32_t> layerNumbers_;
  /// Of the table, in cm.
  double unit_;
  std::size_t mostHits_;
  HitTable::Row row_;
  bool mayEnd_;
  std::map<std::uint64_t, Gathering> events_;
};

}  // namespace hitstream::pixel
