#include "hitstream/cli/tools/compare/Check.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "hitstream/base/Log.h"

namespace hitstream::compare {

Check::Check(const Options& options, std::string name, double requiredFraction, std::string unit)
    : name_(std::move(name)), requiredFraction_(requiredFraction), unit_(std::move(unit)), show_(options.show) {}

void Check::measure(double deviation) { largest_ = std::max(largest_, deviation); }

bool Check::passed() const { return differing_ == 0 || static_cast<double>(agreeing_) / items() >= requiredFraction_; }

void Check::printDifferences() const {
  if (differences_.empty()) return;
  report("Differences in \"{}\":", name_);
  for (const std::string& difference : differences_) report("  {}", difference);
  if (noted_ > differences_.size()) report("  and {} more (see --show)", noted_ - differences_.size());
  printLine("");
}

void Check::printSummary() const {
  if (items() == 0) return;
  std::string remarks;
  if (requiredFraction_ < 1) {
    remarks += fmt::format(" ({:.6g}%, needs {:g}%)", 100.0 * agreeing_ / items(), 100 * requiredFraction_);
  }
  if (!unit_.empty()) remarks += fmt::format(", largest difference {:.3g} {}", largest_, unit_);
  report("{:<7}{}: {} of {}{}", passed() ? "ok" : "FAILED", name_, agreeing_, items(), remarks);
}

void RowDifference::requireEqual(std::string_view column, long double a, long double b) {
  if (a != b) add(column, a, b, std::numeric_limits<std::uint64_t>::digits10 + 1);
}

void RowDifference::requireWithin(std::string_view column, double a, double b, double deviation, double limit) {
  largest_ = std::max(largest_, deviation);
  if (deviation <= limit) return;
  constexpr int kDigits = 10;
  add(column, a, b, kDigits);
  text_ += fmt::format(" (off by {:.3g})", deviation);
}

void RowDifference::requireClose(std::string_view column, double a, double b, double limit, double floor) {
  const double scale = std::max(floor, std::min(std::abs(a), std::abs(b)));
  requireWithin(column, a, b, a == b ? 0 : std::abs(a - b) / scale, limit);
}

void RowDifference::add(std::string_view column, long double a, long double b, int digits) {
  text_ += fmt::format("{}{} is {:.{}g} in A, {:.{}g} in B", text_.empty() ? "" : "; ", column, a, digits, b, digits);
}

}  // namespace hitstream::compare
