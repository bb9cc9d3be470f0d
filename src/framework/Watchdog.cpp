#include "framework/Watchdog.h"

#include "base/Log.h"

namespace hitstream {

void Watchdog::look(unsigned slot, const Slot::Position& position) {
  Seen& seen = seen_[slot];
  if (position.event == 0 || position.ticks != seen.ticks) {
    seen = {position.ticks};
    return;
  }
  const std::chrono::duration<double> stuck = std::chrono::steady_clock::now() - seen.since;
  if (patience_.count() <= 0 || stuck < patience_ * (seen.reports + 1)) return;
  ++seen.reports;
  report("Watchdog: event {} has made no progress for {:.1f} s, {} module '{}'", position.event, stuck.count(),
         position.inStep ? "in" : "waiting for the device or a thread after", position.module);
}

}  // namespace hitstream
