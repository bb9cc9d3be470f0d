#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "hitstream/framework/detail/Slot.h"

namespace hitstream {

/// Reports a slot whose event stays in one place, or an output that holds all events back, and does so again after each
/// further period.
class Watchdog {
 public:
  /// A patience of zero turns it off.
  Watchdog(unsigned slots, std::chrono::duration<double> patience) : patience_(patience), seen_(slots) {}

  void look(unsigned slot, const Slot::Whereabouts& where);
  /// `holder` is the module that keeps the next event from starting while none is in flight, or null.
  void lookAtFeed(std::uint64_t finished, const Module* holder);

 private:
  struct Seen {
    std::uint64_t ticks = 0;
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
    unsigned reports = 0;
  };

  /// For how many seconds nothing has moved, if a report of that is due.
  std::optional<double> overdue(Seen& seen, bool watched, std::uint64_t ticks) const;

  std::chrono::duration<double> patience_;
  std::vector<Seen> seen_;
  Seen feed_;
};

}  // namespace hitstream
