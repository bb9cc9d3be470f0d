#include "hitstream/base/Coverage.h"

#include <algorithm>
#include <charconv>

#include "hitstream/base/Error.h"

namespace hitstream {
namespace {

constexpr std::size_t kRunsInBrief = 12;

void appendRun(std::string& text, const Coverage::Runs::value_type& run) {
  text += fmt::format("{}{}", text.empty() ? "" : ",", run.first);
  if (run.second != run.first) text += fmt::format("-{}", run.second);
}

}  // namespace

Coverage::Coverage(std::string_view text) {
  for (std::size_t begin = 0; !text.empty() && begin <= text.size();) {
    const std::string_view run = text.substr(begin, text.find(',', begin) - begin);
    const auto number = [&](std::string_view digits) {
      std::int64_t value = -1;
      if (std::from_chars(digits.begin(), digits.end(), value).ptr != digits.end() || value < 0) {
        throw InputError("'{:.40}' is not a range of events, or an event number", run);
      }
      return static_cast<std::uint64_t>(value);
    };
    const std::size_t dash = run.find('-');
    const std::uint64_t first = number(run.substr(0, dash));
    const std::uint64_t last = dash == std::string_view::npos ? first : number(run.substr(dash + 1));
    if (last < first) throw InputError("the range of events '{}' runs backwards", run);
    add(first, last);
    begin += run.size() + 1;
  }
}

Coverage::Runs::const_iterator Coverage::reaching(std::uint64_t number) const {
  const auto after = runs_.upper_bound(number);
  return after != runs_.begin() && std::prev(after)->second >= number ? std::prev(after) : after;
}

void Coverage::add(std::uint64_t first, std::uint64_t last) {
  auto run = reaching(first == 0 ? 0 : first - 1);
  while (run != runs_.end() && (run->first <= last || run->first - 1 == last)) {
    first = std::min(first, run->first);
    last = std::max(last, run->second);
    run = runs_.erase(run);
  }
  runs_.emplace_hint(run, first, last);
}

Coverage& Coverage::operator+=(const Coverage& other) {
  if (&other == this) return *this;
  for (const auto& [first, last] : other.runs_) add(first, last);
  return *this;
}

Coverage Coverage::commonWith(const Coverage& other) const {
  Coverage common;
  for (const auto& [first, last] : other.runs_) {
    for (auto run = reaching(first); run != runs_.end() && run->first <= last; ++run) {
      common.add(std::max(first, run->first), std::min(last, run->second));
    }
  }
  return common;
}

Coverage Coverage::gaps(std::uint64_t first, std::uint64_t last) const {
  Coverage lacking;
  for (auto run = reaching(first); run != runs_.end() && run->first <= last; ++run) {
    if (run->first > first) lacking.add(first, run->first - 1);
    if (run->second >= last) return lacking;
    first = run->second + 1;
  }
  if (first <= last) lacking.add(first, last);
  return lacking;
}

bool Coverage::contains(std::uint64_t number) const {
  const auto run = reaching(number);
  return run != runs_.end() && run->first <= number;
}

std::uint64_t Coverage::size() const {
  std::uint64_t size = 0;
  for (const auto& [first, last] : runs_) size += last - first + 1;
  return size;
}

std::string Coverage::text() const {
  std::string text;
  for (const auto& run : runs_) appendRun(text, run);
  return text;
}

std::string Coverage::brief() const {
  if (empty()) return "none";
  std::string text;
  auto run = runs_.begin();
  for (std::size_t shown = 0; run != runs_.end() && shown < kRunsInBrief; ++shown) appendRun(text, *run++);
  if (run == runs_.end()) return text;
  return fmt::format("{} and {} more ranges up to {}", text, runs_.size() - kRunsInBrief, runs_.rbegin()->second);
}

}  // namespace hitstream
