#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "hitstream/base/Error.h"
#include "hitstream/cli/tools/compare/Results.h"
#include "hitstream/cli/tools/compare/Rows.h"

namespace hitstream::compare {

inline constexpr double kNoMoreEvents = std::numeric_limits<double>::infinity();

/// Goes through a table one event at a time, so that memory does not grow with the number of events. Senseless
/// values, repeated rows and events out of order throw InputError.
template <class Row>
class Table {
 public:
  explicit Table(const Results& results)
      : leftOut_(results.leavesOut(Row::kTable)), reader_(results.open(std::string(Row::kTable))) {
    for (std::size_t i = 0; i < kColumns.size() && reader_; ++i) {
      places_[i] = reader_->find(kColumns[i].name);
      if (places_[i] || (!kColumns[i].inCsv && !results.hasAllColumns())) continue;
      throw InputError("{}: no column '{}'", reader_->place(), kColumns[i].name);
    }
  }

  /// Comes first. Of the columns that a table may lack, it reads those that `other` has too.
  void start(const Table& other) {
    for (std::size_t i = 0; i < kColumns.size(); ++i) {
      if (!kColumns[i].inCsv && !other.places_[i]) places_[i].reset();
    }
    ahead_.event = reader_ ? -kNoMoreEvents : kNoMoreEvents;
    if (reader_) readAhead();
  }

  bool exists() const { return reader_ != nullptr; }
  bool lost() const { return !exists() && !leftOut_; }
  double nextEvent() const { return ahead_.event; }

  /// Makes rows() those of `event`, which must not lie beyond nextEvent().
  void moveTo(double event) {
    rows_.clear();
    for (; ahead_.event == event; readAhead()) rows_.push_back(ahead_);
    std::ranges::sort(rows_, {}, &Row::key);
    if (const auto twin = std::ranges::adjacent_find(rows_, {}, &Row::key); twin != rows_.end()) {
      throw InputError("before {}: event {:.0f} has two rows numbered {:.0f}", reader_->place(), event, twin->key());
    }
  }

  /// In the order of their numbers.
  const std::vector<Row>& rows() const { return rows_; }

 private:
  static constexpr auto kColumns = Row::columns();

  void readAhead() {
    if (!reader_->next()) {
      ahead_.event = kNoMoreEvents;
      return;
    }
    const double previous = ahead_.event;
    for (std::size_t i = 0; i < kColumns.size(); ++i) {
      const auto& place = places_[i];
      ahead_.*kColumns[i].member =
          place ? checked(kColumns[i], static_cast<double>(reader_->value(*place))) : kNotInBoth;
    }
    if (ahead_.event < previous) {
      throw InputError("{}: event {:.0f} follows event {:.0f}; rows must be in event order", reader_->place(),
                       ahead_.event, previous);
    }
  }

  double checked(const Column<Row>& column, double value) const {
    const auto refuse = [&](const char* fault) {
      throw InputError("{}: {} is {}, which is {}", reader_->place(), column.name, value, fault);
    };
    if (!std::isfinite(value)) refuse("not finite");
    if (column.kind == Kind::Integer && value != std::trunc(value)) refuse("not an integer");
    if (column.kind == Kind::NonNegative && value < 0) refuse("negative");
    return value;
  }

  bool leftOut_;
  std::unique_ptr<TableReader> reader_;
  std::array<std::optional<std::size_t>, kColumns.size()> places_{};
  Row ahead_{};
  std::vector<Row> rows_;
};

}  // namespace hitstream::compare
