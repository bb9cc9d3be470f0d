#include "hitstream/framework/detail/Watchdog.h"

#include "hitstream/base/Log.h"

namespace hitstream {

std::optional<double> Watchdog::overdue(Seen& seen, bool watched, std::uint64_t ticks) const {
  if (!watched || ticks != seen.ticks) {
    seen = {ticks};
    return std::nullopt;
  }
  const std::chrono::duration<double> stuck = std::chrono::steady_clock::now() - seen.since;
  if (patience_.count() <= 0 || stuck < patience_ * (seen.reports + 1)) return std::nullopt;
  ++seen.reports;
  return stuck.count();
}

void Watchdog::look(unsigned slot, const Slot::Whereabouts& where) {
  if (const auto seconds = overdue(seen_[slot], where.event != 0, where.ticks)) {
    report("Watchdog: event {} has made no progress for {:.1f} s, {} module '{}'", where.event, *seconds,
           where.inStep ? "in" : "waiting for the device or a thread after", where.module);
  }
}

void Watchdog::lookAtFeed(std::uint64_t finished, const Module* holder) {
  if (const auto seconds = overdue(feed_, holder != nullptr, finished)) {
    report("Watchdog: after {} events, module '{}' has let no other start for {:.1f} s", finished, holder->label(),
           *seconds);
  }
}

}  // namespace hitstream
