#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hitstream::detail {

/// Without spaces, tabs, no-break spaces and byte-order marks at its ends.
std::string_view trimmed(std::string_view text);

/// Splits a row into trimmed cells, with Boost.Spirit. A run of spaces is one separator.
class CsvRow {
 public:
  enum class State : std::uint8_t { Whole, InQuotes, TextAfterQuote };

  /// Starts a row with its first line.
  State start(std::string_view line, char separator);
  /// Adds a line to a row that is InQuotes.
  State add(std::string_view line);

  /// Of a row that is Whole; at least one. They last until start().
  std::vector<std::string_view> cells;

 private:
  char separator_ = ',';
  bool inQuotes_ = false;
  /// The cells, one after the other.
  std::string text_;
  std::vector<std::size_t> ends_;
};

}  // namespace hitstream::detail
