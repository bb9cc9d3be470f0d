#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hitstream {

/// Reads a table of numbers as people and spreadsheets save it; docs/formats.md lists the forms. It touches no file.
/// Whatever is wrong or ambiguous throws InputError, which names the line and the cause.
class TextTable {
 public:
  struct Column {
    /// Matches a heading whatever its case, spaces, hyphens and underscores.
    std::string_view name;
    bool required;
    /// If it has one, a table that gives another, in brackets or under the heading, is refused.
    std::string_view unit{};
  };

  /// Finds the header: the last line above the data with all the required columns. `name` starts every message.
  /// `bytes` and `columns` must outlive the table. Below, a column is its index in `columns`.
  TextTable(std::string name, std::span<const std::byte> bytes, std::span<const Column> columns);
  TextTable(const TextTable&) = delete;
  TextTable& operator=(const TextTable&) = delete;
  ~TextTable() = default;

  bool hasColumn(std::size_t column) const { return places_[column] != kAbsent; }
  /// The headings that match no column.
  const std::vector<std::string>& otherHeadings() const { return otherHeadings_; }

  /// Moves to the next row. False after the last.
  bool next();
  /// Where the row starts, from 1.
  std::size_t line() const { return line_; }
  bool hasValue(std::size_t column) const { return hasColumn(column) && !cells_[places_[column]].empty(); }

  /// A finite number, in which a point or comma is the decimal mark.
  float real(std::size_t column);
  /// A whole number from `low` to `high`, which are below 2^53 in size. Read a row's reals first: their decimal mark
  /// tells what "1.000" means.
  std::int64_t integer(std::size_t column, std::int64_t low, std::int64_t high);

  [[noreturn]] void fail(std::string_view cause) const { failAt(line_, cause); }
  [[noreturn]] void failAt(std::size_t line, std::string_view cause) const;

 private:
  static constexpr std::size_t kAbsent = static_cast<std::size_t>(-1);

  void decode();
  void findHeader();
  /// Returns the required columns that the line lacks. If none, it leaves its separator, cells and headings.
  std::vector<std::string_view> tryHeader(std::string_view line);
  /// A title may name the columns too: moves on to the last header before any data, and returns that line.
  std::string_view lastHeader(std::string_view header);
  void useHeader();
  void refuseRowsAbove(std::string_view title);
  void checkUnit(const Column& column, std::string unit) const;
  /// Whether the row holds units rather than numbers. It checks them.
  bool givesUnits() const;
  bool repeatsHeader() const;
  /// Whether the next line is a comment, rather than a row that starts with a spreadsheet's #N/A or #REF!.
  bool atComment();
  /// Leaves the cell in number_, with the signs that std::from_chars knows.
  void loadNumber(std::size_t column);
  void noteDecimalMark(std::size_t column, char mark);
  void removeGrouping(std::size_t column);
  [[noreturn]] void failCell(std::size_t column, std::string_view fault) const;

  std::string name_;
  std::span<const Column> columns_;
  /// Holds the text of a UTF-16 file.
  std::string decoded_;
  /// What is still to be read.
  std::string_view rest_;
  std::size_t line_ = 0;
  std::size_t nextLine_ = 1;
  bool followsHeader_ = true;
  char separator_ = ',';
  std::vector<std::string> headings_;
  std::vector<std::string> otherHeadings_;
  std::vector<std::size_t> places_;
  std::vector<std::string_view> cells_;
  std::string number_;
  /// Zero until a real number has shown one.
  char decimalMark_ = 0;
  std::size_t decimalMarkLine_ = 0;
  bool marksAreMixed_ = false;
};

}  // namespace hitstream
