#include "hitstream/results/csv/CsvText.h"

#include <array>
#include <charconv>
#include <cstring>

#include "hitstream/base/ByteReader.h"

namespace hitstream::results {
namespace {

/// A number with its comma.
class CellText {
 public:
  static constexpr std::size_t kRoom = 32;

  template <class T>
  void set(T value) {
    char* end = std::to_chars(text_.data(), &text_.back(), value).ptr;
    *end = ',';
    size_ = static_cast<std::size_t>(end + 1 - text_.data());
  }

  bool empty() const { return size_ == 0; }

  /// `out` must have kRoom bytes. Returns the end of the text.
  char* copyTo(char* out) const {
    std::memcpy(out, text_.data(), kRoom);
    return out + size_;
  }

 private:
  std::array<char, kRoom> text_{};
  std::size_t size_ = 0;
};

/// Remembers the texts of recent values, since finding a float's digits is slow and many columns have few values.
class CsvColumn {
 public:
  CsvColumn(ColumnType type, const std::byte* values) : type_(type), values_(values) {}

  const CellText& operator[](std::size_t row) {
    constexpr std::uint64_t kScatter = 0x9e3779b97f4a7c15;
    const std::byte* value = values_ + row * bytesOf(type_);
    const std::uint64_t bits =
        bytesOf(type_) == 4 ? loadUnaligned<std::uint32_t>(value) : loadUnaligned<std::uint64_t>(value);
    Recent& recent = recent_[bits * kScatter >> (std::numeric_limits<std::uint64_t>::digits - kRecentBits)];
    if (recent.bits != bits || recent.text.empty()) {
      recent.bits = bits;
      withValue(type_, value, [&](auto number) { recent.text.set(number); });
    }
    return recent.text;
  }

 private:
  static constexpr unsigned kRecentBits = 5;

  struct Recent {
    std::uint64_t bits = 0;
    CellText text;
  };

  ColumnType type_;
  const std::byte* values_;
  std::array<Recent, 1U << kRecentBits> recent_{};
};

}  // namespace

std::string csvHeaderOf(const TableInfo& table) {
  std::string text;
  for (const ColumnInfo& column : table.columns) {
    if (column.inCsv == InCsv::Yes) text += column.name + ',';
  }
  text.back() = '\n';
  return text;
}

std::string csvRowsOf(std::uint64_t event, const Table& table) {
  constexpr std::size_t kTypicalCell = 9;
  CellText number;
  number.set(event);
  std::vector<CsvColumn> columns;
  columns.reserve(table.columns.size());
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const ColumnInfo& info = table.layout->at(i);
    if (info.inCsv == InCsv::Yes) columns.emplace_back(info.type, table.columns[i].data());
  }
  std::vector<char> line((columns.size() + 1) * CellText::kRoom);
  std::string text;
  text.reserve(table.rows * (columns.size() + 1) * kTypicalCell);
  for (std::size_t row = 0; row < table.rows; ++row) {
    char* end = number.copyTo(line.data());
    for (CsvColumn& column : columns) end = column[row].copyTo(end);
    end[-1] = '\n';
    text.append(line.data(), static_cast<std::size_t>(end - line.data()));
  }
  return text;
}

}  // namespace hitstream::results
