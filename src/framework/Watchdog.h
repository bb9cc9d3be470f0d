#pragma once

#include <chrono>
#include <vector>

#include "framework/Slot.h"

namespace hitstream {

/// Reports a slot whose event stays in one place, and does so again after each further period.
class Watchdog {
 public:
  /// A patience of zero turns it off.
  Watchdog(unsigned slots, std::chrono::duration<double> patience) : patience_(patience), seen_(slots) {}

  void look(unsigned slot, const Slot::Position& position);

 private:
  struct Seen {
    std::uint64_t ticks = 0;
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
    unsigned reports = 0;
  };

  std::chrono::duration<double> patience_;
  std::vector<Seen> seen_;
};

}  // namespace hitstream
