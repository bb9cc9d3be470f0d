#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hitstream/io/TextLines.h"
#include "hitstream/io/detail/CsvRow.h"

namespace hitstream {

/// Reads a table as programs, people and spreadsheets save it, a row at a time; docs/input.md lists the forms. A row
/// may have TextLines::kLongestLine bytes. Whatever is wrong or ambiguous throws InputError, which names the line and
/// the cause.
class TextTable {
 public:
  struct Column {
    /// Matches a heading whatever its case, spaces, hyphens and underscores.
    std::string_view name;
    bool required;
    /// If it has one, a table that gives another, in brackets or under the heading, is refused.
    std::string_view unit{};
  };

  /// Whether NaN and the infinities are numbers.
  enum class Reals : std::uint8_t { Finite, Any };

  /// The start of a row, with what the rows above it have shown.
  struct Bookmark {
    std::size_t line = 0;
    /// Zero until a real number has shown one.
    char decimalMark = 0;
    bool marksAreMixed = false;
    std::size_t decimalMarkLine = 0;
  };

  /// Finds the header: the last line above the data with all the required columns, or if none is required the first
  /// line that is neither blank nor a comment. `name` starts every message, and the columns' names and units must
  /// outlive the table. Below, a column is its index in `columns`, or what find() or columnAt() gives.
  TextTable(std::string name, ByteSource source, std::span<const Column> columns);
  /// `bytes` must outlive the table.
  TextTable(std::string name, std::span<const std::byte> bytes, std::span<const Column> columns);
  /// A file or a pipe: plain, gzip or zstd.
  TextTable(const std::filesystem::path& path, std::span<const Column> columns);
  TextTable(const TextTable&) = delete;
  TextTable& operator=(const TextTable&) = delete;
  ~TextTable() = default;

  bool hasColumn(std::size_t column) const { return places_[column] != kAbsent; }
  /// All the headings, as they are written and in their order.
  const std::vector<std::string>& headings() const { return headings_; }
  /// The headings that match no column, shortened and safe to print.
  const std::vector<std::string>& otherHeadings() const { return otherHeadings_; }
  /// The column under headings()[place].
  std::size_t columnAt(std::size_t place) const { return columnAt_[place]; }
  /// The column whose heading matches `name`. It fails if two do.
  std::optional<std::size_t> find(std::string_view name) const;

  /// Moves to the next row. False after the last.
  bool next();
  /// Where the row starts, from 1.
  std::size_t line() const { return at_.line; }
  /// Of the row, if none of its cells has been read.
  const Bookmark& bookmark() const { return at_; }
  /// Makes next() give the row that had this bookmark in an earlier reading of the table. It must lie ahead.
  void skipTo(const Bookmark& row);
  /// False if the text stops within this row, as it does if a file that a program wrote was cut short.
  bool isEnded() const { return lines_.isEnded(); }
  bool hasValue(std::size_t column) const { return !text(column).empty(); }

  /// The cell without its quotes and the spaces around it; empty if the table lacks the column. It lasts until next().
  std::string_view text(std::size_t column) const { return hasColumn(column) ? row_.cells[places_[column]] : ""; }
  /// A number in which a point or comma is the decimal mark.
  float real(std::size_t column, Reals reals = Reals::Finite);
  double real64(std::size_t column, Reals reals = Reals::Finite);
  /// A whole number from `low` to `high`, exactly. Read a row's reals first: their decimal mark tells what "1.000"
  /// means.
  std::int64_t integer(std::size_t column, std::int64_t low = std::numeric_limits<std::int64_t>::min(),
                       std::int64_t high = std::numeric_limits<std::int64_t>::max());
  std::uint64_t unsignedInteger(std::size_t column);

  /// The table's name and the row's line, as messages start.
  std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const { failAt(at_.line, cause); }
  [[noreturn]] void failAt(std::size_t line, std::string_view cause) const { lines_.failAt(line, cause); }

 private:
  static constexpr std::size_t kAbsent = static_cast<std::size_t>(-1);

  /// Returns the text of the header, whose number it leaves in at_.
  std::string findHeader();
  /// Returns the required columns that the line lacks. If none, it leaves its separator, cells and keys.
  std::vector<std::string_view> tryHeader(std::string_view line);
  /// Whether, with any separator, the line has numbers for most of the required columns. A faulty row counts too.
  bool looksLikeData(std::string_view line);
  void useHeader();
  /// Reads up to the header.
  void refuseRowsAbove();
  void checkUnit(const Column& column, std::string unit) const;
  /// Whether the row holds units rather than numbers. It checks them.
  bool givesUnits() const;
  bool repeatsHeader() const;
  /// Splits the row that starts in the current line. False if its quotes do not pair up; that line is then held.
  bool takeRow();
  /// Takes the row that starts with '#', unless that is a comment rather than a spreadsheet's #N/A or #REF!.
  bool takeUnlessComment();
  /// Leaves the cell in number_, with the signs that std::from_chars knows.
  void loadNumber(std::size_t column);
  template <class T>
  T readReal(std::size_t column, Reals reals);
  template <class T>
  T readInteger(std::size_t column, T low, T high);
  void noteDecimalMark(std::size_t column, char mark);
  void removeGrouping(std::size_t column);
  [[noreturn]] void failCell(std::size_t column, std::string_view fault) const;

  TextLines lines_;
  detail::CsvRow row_;
  /// The caller's, and then one for each other heading.
  std::vector<Column> columns_;
  std::ptrdiff_t required_;
  Bookmark at_;
  std::size_t headerLine_ = 0;
  bool followsHeader_ = true;
  char separator_ = ',';
  std::vector<std::string> headings_;
  /// The headings as they are matched.
  std::vector<std::string> keys_;
  std::vector<std::string> otherHeadings_;
  std::vector<std::size_t> places_;
  std::vector<std::size_t> columnAt_;
  std::string number_;
};

}  // namespace hitstream
