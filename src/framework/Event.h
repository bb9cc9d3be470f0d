#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>

namespace hitstream {

struct EventId {
  /// What users and files call it. It goes on counting when the input is repeated, and starts again after the warm-up.
  std::uint64_t number = 0;
  /// Which of the input's events it is, from 0.
  std::uint64_t entry = 0;
  /// How many events this run has started before it.
  std::uint64_t ordinal = 0;
  bool warmUp = false;
};

inline constexpr std::size_t kMaxPaths = 256;
/// Which paths of the job's Menu take an event, in their order.
using Decisions = std::bitset<kMaxPaths>;

/// Why a module does not see an event.
enum class Skipped : std::uint8_t {
  Rejected,  ///< by a filter, or not selected by the paths
  Refused,   ///< for being beyond a limit
};

}  // namespace hitstream
