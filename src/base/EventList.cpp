#include "hitstream/base/EventList.h"

#include <algorithm>

#include "hitstream/base/Coverage.h"
#include "hitstream/base/Error.h"

namespace hitstream {
namespace {

/// Spaces between two digits stay, and are refused.
std::string withoutPadding(std::string_view text) {
  const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
  std::string tight;
  bool spaced = false;
  for (const char c : text) {
    if (spaced && isDigit(c) && !tight.empty() && isDigit(tight.back())) tight += ' ';
    spaced = c == ' ';
    if (!spaced) tight += c;
  }
  return tight;
}

}  // namespace

EventList::EventList(std::string_view text, std::uint64_t lowest) {
  try {
    const Coverage numbers(withoutPadding(text));
    if (numbers.empty()) throw InputError("it holds no event number");
    if (numbers.runs().begin()->first < lowest) throw InputError("event numbers start at {}", lowest);
    for (const auto& [first, last] : numbers.runs()) {
      ranges_.push_back({first, size_});
      size_ += last - first + 1;
    }
  } catch (...) {
    rethrowWithContext(fmt::format("the list of events '{:.200}'", text));
  }
}

std::uint64_t EventList::operator[](std::uint64_t index) const {
  const Range& range = *--std::ranges::upper_bound(ranges_, index, {}, &Range::before);
  return range.first + (index - range.before);
}

}  // namespace hitstream
