#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/io/TextTable.h"
#include "hitstream/tracker/Detector.h"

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
    SizeY,
    // Only with the page of a detector.
    LayerPlace,
    Volume,
    LayerId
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
  /// A table with one of these, and no column of events, is refused rather than taken for one event.
  static constexpr std::array kOtherEventColumns{"entry", "eventno", "eventnr", "eventnum", "eventnumber", "evt",
                                                 "evtid", "evtno",   "evtnum",  "ievent",   "ievt"};
  static const std::array<ColumnInfo, LayerId + 1> kColumns;

  /// What a table is read for.
  struct Form {
    /// Null for the standard job, whose tables have events and Phase-1 modules, and pass nothing on.
    const Detector* detector = nullptr;
    /// Whether positions are as in results: in cm, from the beam spot. Otherwise they are as on the detector's page.
    bool asResults = true;
    /// Of a table that has no column for it.
    std::uint64_t event = 0;
  };

  /// A column that goes on to the results, as far as the rows so far have shown.
  struct Passed {
    std::string name;
    std::string unit{};
    bool isReal = false;
    /// Whether a value is 2^63 or more.
    bool exceedsSigned = false;
    /// Whether a whole number has more bits than a real one can hold.
    bool exceedsReal = false;
    /// Why it cannot go on after all, if so.
    std::string fault{};
  };

  struct Row {
    /// Each is finite and within its range, or NaN if it is not given.
    std::array<double, LayerId + 1> values{};
    /// Of passed(). The type holds any integer of 64 bits.
    std::vector<long double> passed;
    /// Its run and luminosity block in words, if the table has those.
    std::string run;
    TextTable::Bookmark place;
  };

  /// A text table. `name` starts every message.
  static std::unique_ptr<HitTable> ofText(const std::string& name, ByteSource source, const Form& form);

  explicit HitTable(const Form& form) : form_(form) {}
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

  const Form& form() const { return form_; }
  const std::vector<Passed>& passed() const { return passed_; }
  /// Whether the first of passed() holds the user's ids.
  bool hasIds() const;

  [[noreturn]] void failAt(std::size_t line, std::string_view cause) const;

 protected:
  /// Which of Module, LayerPlace and LayerId says where a hit lies, given those of kColumns that the table has.
  template <class Has>
  Column locator(Has has) const {
    return locator(has(Module), has(LayerPlace), has(Volume) && has(LayerId));
  }
  /// Whether the reconstruction reads a column, given the locator.
  static bool isRead(Column column, Column locator);
  /// Whether the results would lack its values unless it is passed on.
  static bool isPassed(Column column, Column locator);
  /// Makes a name that any file can hold. The ids must come first. Returns false if there are too many.
  bool pass(std::string_view heading);
  Passed& passedAt(std::size_t place) { return passed_[place]; }

 private:
  Column locator(bool hasModule, bool hasPlace, bool hasId) const;

  Form form_;
  std::vector<Passed> passed_;
};

}  // namespace hitstream::pixel
