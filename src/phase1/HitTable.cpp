#include "hitstream/phase1/HitTable.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "hitstream/base/Error.h"
#include "hitstream/phase1/Topology.h"

namespace hitstream::pixel {

const std::array<HitTable::ColumnInfo, HitTable::SizeY + 1> HitTable::kColumns{{
    {{"event", true}, 0, kLargestNumber},
    {{"module", true}, 0, kModules - 1},
    {{"x", true, "cm"}},
    {{"y", true, "cm"}},
    {{"z", true, "cm"}},
    {{"hit", false}, 0, kLargestNumber},
    {{"x_local", false, "cm"}},
    {{"y_local", false, "cm"}},
    {{"x_local_var", false, "cm^2"}},
    {{"y_local_var", false, "cm^2"}},
    {{"iphi", false}, INT16_MIN, INT16_MAX},
    {{"charge", false}, 0, UINT32_MAX},
    {{"size_x", false}, INT16_MIN, INT16_MAX},
    {{"size_y", false}, INT16_MIN, INT16_MAX},
}};

void HitTable::failAt(std::size_t line, std::string_view cause) const {
  throw InputError("{}, {}: {}", name(), rowName(line), cause);
}

namespace {

/// Whether `text` has too few digits for `value`, in the way of a program that rounds. A spreadsheet does so from
/// 10^11 on, while R writes an exact 1e+05.
bool looksRounded(std::string_view text, double value) {
  constexpr double kRoundedBySpreadsheets = 1e11;
  constexpr int kMostDigitsOfRoundNumber = 4;
  const std::size_t exponent = text.find_first_of("eE");
  if (exponent == std::string_view::npos) return false;
  const auto digits = std::ranges::count_if(text.substr(0, exponent), [](char c) { return c >= '0' && c <= '9'; });
  return value >= std::pow(10, digits) && (digits > kMostDigitsOfRoundNumber || value >= kRoundedBySpreadsheets);
}

class HitText : public HitTable {
 public:
  HitText(const std::string& name, ByteSource source) : name_(name), table_(name, std::move(source), headings()) {
    for (const char* heading : {"run", "lumi"}) {
      if (const auto column = table_.find(heading)) runColumns_.emplace_back(heading, *column);
    }
  }

  bool read(Row& row) override {
    const bool found = table_.next();
    row.place = table_.bookmark();
    if (!found) return false;
    // The decimal mark of the position tells what the others mean.
    for (const Column column :
         {X, Y, Z, Event, Module, LocalX, LocalY, VarianceX, VarianceY, Azimuth, SizeX, SizeY, Charge, Number}) {
      row.values[column] = value(column);
    }
    if (looksRounded(table_.text(Event), row.values[Event])) {
      table_.fail(
          fmt::format("event is '{:.40}', which has been rounded, so events may have been merged; write all "
                      "its digits",
                      table_.text(Event)));
    }
    row.run.clear();
    for (const auto& [heading, column] : runColumns_) {
      row.run.append(row.run.empty() ? "" : ", ").append(heading).append(" ").append(table_.text(column));
    }
    return true;
  }

  void skipTo(const TextTable::Bookmark& place) override { table_.skipTo(place); }
  std::vector<std::string> ignoredColumns() const override { return table_.otherHeadings(); }
  std::string rowName(std::size_t line) const override { return fmt::format("line {}", line); }
  const std::string& name() const override { return name_; }

 private:
  static std::vector<TextTable::Column> headings() {
    std::vector<TextTable::Column> all(kColumns.size());
    std::ranges::transform(kColumns, all.begin(), &ColumnInfo::heading);
    return all;
  }

  double value(Column column) {
    const ColumnInfo& info = kColumns[column];
    // All hits have numbers, or none.
    const bool needed = info.heading.required || (column == Number && table_.hasColumn(column));
    if (!needed && !table_.hasValue(column)) return std::numeric_limits<double>::quiet_NaN();
    if (info.isReal()) return table_.real(column);
    return static_cast<double>(table_.integer(column, info.low, info.high));
  }

  std::string name_;
  TextTable table_;
  std::vector<std::pair<std::string_view, std::size_t>> runColumns_;
};

}  // namespace

std::unique_ptr<HitTable> HitTable::ofText(const std::string& name, ByteSource source) {
  return std::make_unique<HitText>(name, std::move(source));
}

}  // namespace hitstream::pixel
