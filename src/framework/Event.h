#pragma once

#include <cstdint>

namespace hitstream {

struct EventId {
  /// From 1. It goes on counting when the input is repeated, and starts again after the warm-up.
  std::uint64_t number = 0;
  /// The place of the event in the input, from 0.
  std::uint64_t entry = 0;
  /// The place of the event among those that this run processes, from 0 and without gaps.
  std::uint64_t ordinal = 0;
  bool warmUp = false;
};

/// Why a module does not see an event.
enum class Skipped : std::uint8_t {
  Rejected,  ///< by a filter
  Refused,   ///< for being beyond a limit
};

}  // namespace hitstream
