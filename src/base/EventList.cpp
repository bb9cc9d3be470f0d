#include "hitstream/base/EventList.h"

#include <algorithm>
#include <charconv>

#include "hitstream/base/Error.h"

namespace hitstream {
namespace {

std::uint64_t parseNumber(std::string_view field, std::string_view list) {
  while (field.starts_with(' ')) field.remove_prefix(1);
  while (field.ends_with(' ')) field.remove_suffix(1);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(field.begin(), field.end(), number);
  if (error != std::errc{} || end != field.end() || number < 1) {
    throw InputError("the list of events '{}' holds '{}', which is not an event number; they start at 1", list, field);
  }
  return static_cast<std::uint64_t>(number);
}

}  // namespace

EventList::EventList(std::string_view text) {
  std::vector<Range> given;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    const std::string_view item = text.substr(begin, end - begin);
    const std::size_t dash = item.find('-', 1);
    const std::uint64_t first = parseNumber(item.substr(0, dash), text);
    const std::uint64_t last = dash == std::string_view::npos ? first : parseNumber(item.substr(dash + 1), text);
    if (last < first)
      throw InputError("the list of events '{}' holds the range '{}', which runs backwards", text, item);
    given.push_back({first, last, 0});
    begin = end + 1;
  }
  std::ranges::sort(given, {}, &Range::first);
  for (Range range : given) {
    if (!ranges_.empty()) range.first = std::max(range.first, ranges_.back().last + 1);
    if (range.first > range.last) continue;
    ranges_.push_back({range.first, range.last, size_});
    size_ += range.last - range.first + 1;
  }
}

std::uint64_t EventList::operator[](std::uint64_t index) const {
  const Range& range = *--std::ranges::upper_bound(ranges_, index, {}, &Range::before);
  return range.first + (index - range.before);
}

}  // namespace hitstream
