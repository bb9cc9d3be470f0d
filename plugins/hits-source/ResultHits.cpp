#include "ResultHits.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Error.h"
#include "hitstream/results/hdf5/ResultReader.h"

namespace hitstream::pixel {
namespace {

constexpr std::string_view kHitsTable = "hits";

class ResultHits : public HitTable {
 public:
  ResultHits(std::string path, const results::ResultReader& file, std::uint32_t* checksum)
      : path_(std::move(path)), cursor_(file, kHitsTable), checksum_(checksum) {
    for (const ColumnInfo& column : kColumns) {
      const std::optional<std::size_t> place = places_.emplace_back(cursor_.find(column.heading.name));
      if (!place && column.heading.required) throw InputError("{}: its hits have no {}", path_, column.heading.name);
    }
  }

  bool read(Row& row) override {
    if (!cursor_.next()) return false;
    row.place.line = ++rows_;
    for (std::size_t column = 0; column < kColumns.size(); ++column) row.values[column] = value(column);
    if (checksum_ != nullptr) *checksum_ = checksumOf(std::as_bytes(std::span(row.values)), *checksum_);
    return true;
  }

  void skipTo(const TextTable::Bookmark& place) override {
    while (rows_ + 1 < place.line && cursor_.next()) ++rows_;
  }

  std::string rowName(std::size_t line) const override {
    return fmt::format("row {} of {}", std::max<std::size_t>(line, 1) - 1, kHitsTable);
  }

  const std::string& name() const override { return path_; }

 private:
  double value(std::size_t index) const {
    const std::optional<std::size_t> place = places_[index];
    if (!place) return std::numeric_limits<double>::quiet_NaN();
    const ColumnInfo& column = kColumns[index];
    const auto value = static_cast<double>(cursor_.value(*place));
    const auto refuse = [&](std::string_view fault) {
      failAt(rows_, fmt::format("{} is {}, which is not {}", column.heading.name, value, fault));
    };
    if (!(std::abs(value) <= std::numeric_limits<float>::max())) refuse("a finite number");
    if (column.isReal()) return value;
    if (value < static_cast<double>(column.low) || value > static_cast<double>(column.high) ||
        value != static_cast<double>(static_cast<std::int64_t>(value))) {
      refuse(fmt::format("a whole number from {} to {}", column.low, column.high));
    }
    return value;
  }

  std::string path_;
  results::TableCursor cursor_;
  /// In the cursor, of each of kColumns.
  std::vector<std::optional<std::size_t>> places_;
  std::uint32_t* checksum_;
  std::size_t rows_ = 0;
};

}  // namespace

std::unique_ptr<HitTable> openResultHits(const std::string& path, std::uint32_t* checksum) {
  if (!results::isHdf5File(path)) return nullptr;
  const results::ResultReader file(path);
  if (!file.has(kHitsTable)) throw InputError("{} holds no hits; a job writes them with --keep hits", path);
  return std::make_unique<ResultHits>(path, file, checksum);
}

}  // namespace hitstream::pixel
