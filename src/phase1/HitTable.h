#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hitstream/io/TextTable.h"

namespace hitstream::pixel {

/// The rows of a table of hits in any format, as they are given. Faults throw InputError, naming the row and the cause.
class HitTable {
 public:
  /// The places in kColumns.
  enum Column : std::uint8_t {
    Event,
    Module,
    X,
    Y,
    Z,
    Number,
    LocalX,
    LocalY,
    VarianceX,
    VarianceY,
    Azimuth,
    Charge,
    SizeX,
    SizeY
  };

  struct ColumnInfo {
    TextTable::Column heading;
    /// The range of a whole number. A real one has none.
    std::int64_t low = 0;
    std::int64_t high = 0;

    bool isReal() const { return low == high; }
  };

  /// Of an event or a hit. A spreadsheet keeps 15 digits.
  static constexpr std::int64_t kLargestNumber = 999'999'999'999'999;
  static const std::array<ColumnInfo, SizeY + 1> kColumns;

  struct Row {
    /// Each is finite and within its range, or NaN if it is not given.
    std::array<double, SizeY + 1> values{};
    /// Its run and luminosity block in words, if the table has those.
    std::string run;
    TextTable::Bookmark place;
  };

  /// A text table. `name` starts every message.
  static std::unique_ptr<HitTable> ofText(const std::string& name, ByteSource source);

  HitTable() = default;
  HitTable(const HitTable&) = delete;
  HitTable& operator=(const HitTable&) = delete;
  virtual ~HitTable() = default;

  /// False after the last row.
  virtual bool read(Row& row) = 0;
  /// Makes read() give the row that had this place in an earlier reading. It must lie ahead.
  virtual void skipTo(const TextTable::Bookmark& place) = 0;
  /// The headings that mean nothing here.
  virtual std::vector<std::string> ignoredColumns() const { return {}; }
  /// What messages call the row with this Bookmark::line.
  virtual std::string rowName(std::size_t line) const = 0;
  virtual const std::string& name() const = 0;

  [[noreturn]] void failAt(std::size_t line, std::string_view cause) const;
};

}  // namespace hitstream::pixel
