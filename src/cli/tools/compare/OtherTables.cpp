// Tables of which nothing is known but their columns. Within an event, their rows are paired in order.

#include <cmath>
#include <limits>

#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/compare/Checks.h"

namespace hitstream::compare {
namespace {

class OtherTable {
 public:
  OtherTable(const Results& results, const std::string& name) : reader_(results.open(name)) {
    const auto found = reader_->find("event");
    if (!found) throw InputError("{}: no column 'event'", reader_->place());
    eventColumn_ = *found;
    advance();
  }

  void advance() {
    const long double previous = event_;
    event_ = reader_->next() ? finite(eventColumn_, "event") : std::numeric_limits<long double>::infinity();
    row_ = event_ == previous ? row_ + 1 : 0;
  }

  long double finite(std::size_t column, std::string_view name) const {
    const long double value = reader_->value(column);
    if (!std::isfinite(value)) throw InputError("{}: {} is {}, which is not finite", reader_->place(), name, value);
    return value;
  }

  const TableReader* operator->() const { return reader_.get(); }
  /// Infinite after the last row.
  long double event() const { return event_; }
  std::string nameOfRow() const { return fmt::format("event {:.0f}, row {}", event_, row_); }

 private:
  std::unique_ptr<TableReader> reader_;
  std::size_t eventColumn_ = 0;
  long double event_ = -1;
  std::uint64_t row_ = 0;
};

struct ColumnPair {
  std::string name;
  std::size_t a;
  std::size_t b;
};

RowDifference compareRows(const OtherTable& a, const OtherTable& b, const std::vector<ColumnPair>& columns,
                          const Options& options) {
  RowDifference difference;
  for (const ColumnPair& column : columns) {
    const long double inA = a.finite(column.a, column.name);
    const long double inB = b.finite(column.b, column.name);
    if (inA == inB) continue;
    if (a->isReal(column.a) || b->isReal(column.b) || inA != std::trunc(inA) || inB != std::trunc(inB)) {
      difference.requireClose(column.name, static_cast<double>(inA), static_cast<double>(inB),
                              options.relativeTolerance);
    } else {
      difference.requireEqual(column.name, inA, inB);
    }
  }
  return difference;
}

void pairRows(OtherTable& a, OtherTable& b, const std::vector<ColumnPair>& columns, Check& check,
              const Options& options) {
  while (std::isfinite(std::min(a.event(), b.event()))) {
    if (a.event() == b.event()) {
      compareRows(a, b, columns, options).countIn(check, [&] { return a.nameOfRow(); });
      a.advance();
      b.advance();
      continue;
    }
    OtherTable& ahead = a.event() < b.event() ? a : b;
    check.expect(false, [&] { return fmt::format("{}: only in {}", ahead.nameOfRow(), &ahead == &a ? 'A' : 'B'); });
    ahead.advance();
  }
}

void compareTable(const Results& resultsA, const Results& resultsB, const std::string& name, Checks& checks) {
  OtherTable a(resultsA, name);
  OtherTable b(resultsB, name);
  Check& check = checks.addOther(name);
  const auto refuse = [&](const std::string& column, char side) {
    check.expect(false, [&] { return fmt::format("the column {} is only in {}", column, side); });
  };
  std::vector<ColumnPair> columns;
  for (const std::string& column : a->columns()) {
    const auto inA = a->find(column);
    const auto inB = b->find(column);
    if (inA && inB) {
      columns.push_back({column, *inA, *inB});
    } else if (resultsB.hasAllColumns() || !resultsA.hasAllColumns()) {
      refuse(column, 'A');
    }
  }
  for (const std::string& column : b->columns()) {
    if (!a->find(column) && (resultsA.hasAllColumns() || !resultsB.hasAllColumns())) refuse(column, 'B');
  }
  pairRows(a, b, columns, check, checks.options);
}

/// The columns beyond HitRow that both tables of hits have, such as the user's ids.
void compareLabels(const Results& resultsA, const Results& resultsB, Checks& checks) {
  const std::string name(HitRow::kTable);
  if (!resultsA.open(name) || !resultsB.open(name)) return;
  OtherTable a(resultsA, name);
  OtherTable b(resultsB, name);
  std::vector<ColumnPair> columns;
  for (const std::string& column : a->columns()) {
    const auto inA = a->find(column);
    const auto inB = b->find(column);
    if (inA && inB && std::ranges::count(HitRow::columns(), column, &Column<HitRow>::name) == 0) {
      columns.push_back({column, *inA, *inB});
    }
  }
  if (!columns.empty()) pairRows(a, b, columns, checks.addOther("the hits' further columns"), checks.options);
}

}  // namespace

void compareOtherTables(const Results& a, const Results& b, Checks& checks) {
  const auto othersOf = [](const Results& results) {
    std::vector<std::string> names = results.tables();
    for (const auto known : {EventRow::kTable, HitRow::kTable, TrackRow::kTable, VertexRow::kTable}) {
      std::erase(names, known);
    }
    return names;
  };
  compareLabels(a, b, checks);
  std::vector<std::string> leftInB = othersOf(b);
  for (const std::string& name : othersOf(a)) {
    if (std::erase(leftInB, name) != 0) {
      compareTable(a, b, name, checks);
    } else {
      report("Only A has the table {}", name);
    }
  }
  for (const std::string& name : leftInB) report("Only B has the table {}", name);
}

}  // namespace hitstream::compare
