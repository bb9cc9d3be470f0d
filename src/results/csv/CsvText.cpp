#include "hitstream/results/csv/CsvText.h"

#include <array>

#include "hitstream/results/csv/Digits.h"

namespace hitstream::results {

std::string csvHeaderOf(const TableInfo& table) {
  std::string text;
  for (const ColumnInfo& column : table.columns) {
    if (column.inCsv == InCsv::Yes) text += column.name + ',';
  }
  text.back() = '\n';
  return text;
}

std::string csvRowsOf(std::uint64_t event, const Table& table, std::string text) {
  constexpr std::size_t kTypicalCell = 9;
  std::array<char, kNumberRoom> number{};
  const auto numberSize =
      static_cast<std::size_t>(writeNumber(number.data(), static_cast<std::int64_t>(event)) - number.data());
  std::vector<std::pair<ColumnType, const std::byte*>> columns;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const ColumnInfo& info = table.layout->at(i);
    if (info.inCsv == InCsv::Yes) columns.emplace_back(info.type, table.columns[i].data());
  }
  std::vector<char> line((columns.size() + 1) * (kNumberRoom + 1));
  std::memcpy(line.data(), number.data(), numberSize);
  text.clear();
  text.reserve(table.rows * (columns.size() + 1) * kTypicalCell);
  for (std::size_t row = 0; row < table.rows; ++row) {
    char* end = line.data() + numberSize;
    for (const auto& [type, values] : columns) {
      *end++ = ',';
      end = withValue(type, values + row * bytesOf(type), [end](auto value) { return writeNumber(end, value); });
    }
    *end++ = '\n';
    text.append(line.data(), static_cast<std::size_t>(end - line.data()));
  }
  return text;
}

}  // namespace hitstream::results
