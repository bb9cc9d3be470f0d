#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;  // NOLINT(readability-identifier-naming)

namespace hitstream::detail {

/// Without spaces, tabs, no-break spaces and byte-order marks at its ends.
std::string_view trimmed(std::string_view text);

/// Splits a row into trimmed cells, with libcsv. A run of spaces is one separator.
class CsvRow {
 public:
  enum class State : std::uint8_t { Whole, InQuotes, TextAfterQuote };

  CsvRow();
  CsvRow(const CsvRow&) = delete;
  CsvRow& operator=(const CsvRow&) = delete;
  ~CsvRow();

  /// Starts a row with its first line.
  State start(std::string_view line, char separator);
  /// Adds a line to a row that is InQuotes.
  State add(std::string_view line);

  /// Of a row that is Whole; at least one. They last until start().
  std::vector<std::string_view> cells;

 private:
  bool feed(std::string_view text);
  static void onCell(void* text, std::size_t size, void* self);

  std::unique_ptr<csv_parser> parser_;
  bool spaced_ = false;
  bool whole_ = true;
  /// The cells, one after the other.
  std::string text_;
  std::vector<std::size_t> ends_;
};

}  // namespace hitstream::detail
