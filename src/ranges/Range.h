#pragma once

#include <compare>
#include <cstdint>
#include <span>

namespace hitstream {

/// Events that follow each other, by their positions in the job, from 0.
struct Range {
  std::uint64_t first = 0;
  std::uint64_t events = 0;

  std::uint64_t end() const { return first + events; }
  auto operator<=>(const Range&) const = default;
};

inline std::uint64_t eventsIn(std::span<const Range> ranges) {
  std::uint64_t events = 0;
  for (const Range& range : ranges) events += range.events;
  return events;
}

}  // namespace hitstream
