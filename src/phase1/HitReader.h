#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/phase1/HitTable.h"
#include "hitstream/phase1/HitsFile.h"

namespace hitstream::pixel {

/// Checks the rows of a table of hits, fills in what they leave out, and gathers them by event. Faults throw
/// InputError.
class HitReader {
 public:
  struct Row {
    HitsFile::Hit hit;
    /// Negative without a hit column.
    std::int64_t number;
    std::size_t line;
  };

  /// What has been read of an event.
  struct Gathering {
    TextTable::Bookmark first;
    std::size_t lastLine = 0;
    /// Counts the rows that were not kept too.
    std::size_t size = 0;
    std::vector<Row> rows;
    Vector3 beam{};
    std::string run;
  };

  struct Event {
    std::uint64_t number = 0;
    std::size_t size = 0;
    /// In the order of their modules, whatever that of the rows. Empty unless all were kept.
    std::vector<HitsFile::Hit> hits;
    /// Whether the table gives hit numbers that are not their places here.
    bool renumbered = false;
    /// The hits that have the module and the position of the one before.
    std::size_t repeated = 0;
  };

  /// It keeps at most `mostHits` rows of an event. `detector` must outlive it.
  HitReader(std::unique_ptr<HitTable> table, const HitsFile::Detector& detector, std::size_t mostHits,
            bool mayBeEmpty = false);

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
  HitsFile::Hit makeHit(Vector3 beam) const;
  Vector3 onModule(const HitPosition& position, Vector3 beam, unsigned index) const;
  float variance(HitTable::Column column, const AxisResponse& response) const;
  std::int16_t azimuth(const HitPosition& position) const;
  void refuseTwins(std::uint64_t event, const std::vector<Row>& rows) const;
  [[noreturn]] void fail(std::string_view cause) const { table_->failAt(line(), cause); }

  std::unique_ptr<HitTable> table_;
  const HitsFile::Detector& detector_;
  std::size_t mostHits_;
  HitTable::Row row_;
  bool mayEnd_;
  std::map<std::uint64_t, Gathering> events_;
};

}  // namespace hitstream::pixel
