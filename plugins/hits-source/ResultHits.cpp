#include "ResultHits.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Error.h"
#include "hitstream/results/hdf5/ResultReader.h"
#include "hitstream/tracker/HitLabels.h"

namespace hitstream::pixel {
namespace {

constexpr std::string_view kHitsTable = "hits";

class ResultHits : public HitTable {
 public:
  ResultHits(std::string path, const results::ResultReader& file, const Detector* detector, std::uint32_t* checksum)
      : HitTable({detector}), path_(std::move(path)), cursor_(file, kHitsTable), checksum_(checksum) {
    for (const ColumnInfo& column : kColumns) {
      const std::optional<std::size_t> place = places_.emplace_back(cursor_.find(column.heading.name));
      if (!place && column.heading.required) throw InputError("{}: its hits have no {}", path_, column.heading.name);
    }
    const Column located = locator([this](Column column) { return places_[column].has_value(); });
    std::vector<bool> isUsed(cursor_.layout().size());
    for (std::size_t i = 0; i < places_.size(); ++i) {
      if (const auto place = places_[i]) {
        // Only a column of 64 bits can have come from a user's table.
        isUsed[*place] =
            !isPassed(static_cast<Column>(i), located) || cursor_.layout()[*place].type != ColumnType::Int64;
      }
      if (!isRead(static_cast<Column>(i), located)) places_[i].reset();
    }
    if (detector == nullptr) return;
    if (const auto ids = cursor_.find(HitLabels::kId)) isUsed[*ids] = passOn(*ids);
    for (std::size_t place = 0; place < isUsed.size(); ++place) {
      if (!isUsed[place] && !passOn(place)) throw InputError("{}: its hits have too many columns", path_);
    }
  }

  bool read(Row& row) override {
    if (!cursor_.next()) return false;
    row.place.line = ++rows_;
    for (std::size_t column = 0; column < kColumns.size(); ++column) row.values[column] = value(column);
    row.passed.resize(passedPlaces_.size());
    for (std::size_t i = 0; i < passedPlaces_.size(); ++i) {
      row.passed[i] = cursor_.value(passedPlaces_[i]);
      if (!std::isfinite(row.passed[i])) failAt(rows_, fmt::format("{} is not a finite number", passed()[i].name));
    }
    const auto summed =
        std::span(row.values).first(form().detector != nullptr ? kColumns.size() : std::size_t{LayerPlace});
    if (checksum_ != nullptr) *checksum_ = checksumOf(std::as_bytes(summed), *checksum_);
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
  bool passOn(std::size_t place) {
    const hitstream::ColumnInfo& column = cursor_.layout()[place];
    if (!pass(column.name)) return false;
    Passed& passed = passedAt(passedPlaces_.size());
    passed.unit = column.unit;
    passed.isReal = !isInteger(column.type);
    passedPlaces_.push_back(place);
    return true;
  }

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
    const std::int64_t high = index == Module && form().detector != nullptr ? UINT16_MAX : column.high;
    if (value < static_cast<double>(column.low) || value > static_cast<double>(high) ||
        value != static_cast<double>(static_cast<std::int64_t>(value))) {
      refuse(fmt::format("a whole number from {} to {}", column.low, high));
    }
    return value;
  }

  std::string path_;
  results::TableCursor cursor_;
  /// In the cursor, of each of kColumns.
  std::vector<std::optional<std::size_t>> places_;
  /// And of each of passed().
  std::vector<std::size_t> passedPlaces_;
  std::uint32_t* checksum_;
  std::size_t rows_ = 0;
};

}  // namespace

std::unique_ptr<HitTable> openResultHits(const std::string& path, const Detector* detector, std::uint32_t* checksum) {
  if (!results::isHdf5File(path)) return nullptr;
  const results::ResultReader file(path);
  if (!file.has(kHitsTable)) throw InputError("{} holds no hits; a job writes them with --keep hits", path);
  return std::make_unique<ResultHits>(path, file, detector, checksum);
}

}  // namespace hitstream::pixel
