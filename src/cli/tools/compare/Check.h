#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hitstream/cli/tools/compare/Options.h"

namespace hitstream::compare {

/// One demand on many items: it counts those that meet it, and keeps the first few that do not.
class Check {
 public:
  /// The check passes if at least `requiredFraction` of its items agree. `unit` is that of measure().
  Check(const Options& options, std::string name, double requiredFraction = 1, std::string unit = "");

  void agree(std::uint64_t items = 1) { agreeing_ += items; }
  void disagree(std::uint64_t items = 1) { differing_ += items; }

  /// Counts one item, and notes it if it differs.
  template <class Describe>
  void expect(bool agrees, const Describe& describe) {
    ++(agrees ? agreeing_ : differing_);
    if (!agrees) note(describe);
  }

  /// Lists a difference without counting an item. `describe` gives the text, and is called only if that is shown.
  template <class Describe>
  void note(const Describe& describe) {
    if (++noted_ <= show_) differences_.push_back(describe());
  }

  /// Keeps the largest deviation for the summary.
  void measure(double deviation);

  std::uint64_t items() const { return agreeing_ + differing_; }
  bool passed() const;
  void printDifferences() const;
  void printSummary() const;

 private:
  std::string name_;
  double requiredFraction_;
  std::string unit_;
  std::size_t show_;
  std::uint64_t agreeing_ = 0;
  std::uint64_t differing_ = 0;
  std::uint64_t noted_ = 0;
  double largest_ = 0;
  std::vector<std::string> differences_;
};

/// The columns in which one row of A differs from its partner in B.
class RowDifference {
 public:
  void requireEqual(std::string_view column, long double a, long double b);

  /// A `deviation` that is not a number is beyond every limit.
  void requireWithin(std::string_view column, double a, double b, double deviation, double limit);

  /// For `limit` times the smaller of the two values, or times `floor` if that is more.
  void requireClose(std::string_view column, double a, double b, double limit, double floor = 0);

  /// Counts the row in `check`. `name` gives the text that identifies it.
  template <class Name>
  void countIn(Check& check, const Name& name) const {
    check.measure(largest_);
    check.expect(text_.empty(), [&] { return fmt::format("{}: {}", name(), text_); });
  }

 private:
  void add(std::string_view column, long double a, long double b, int digits);

  std::string text_;
  double largest_ = 0;
};

}  // namespace hitstream::compare
