#pragma once

#include <chrono>
#include <optional>

#include "hitstream/framework/EventProcessor.h"
#include "hitstream/job/Summary.h"
#include "hitstream/job/monitors/Latencies.h"

namespace hitstream::job {

/// Looks at a running job at intervals, for --status.
class Status {
 public:
  Status(double seconds, std::size_t slots) : interval_(seconds), latencies_(slots) {}

  /// It must watch the processor.
  Monitor& monitor() { return latencies_; }

  /// Call it often, on the thread of run(). It gives a snapshot, without pools and rank, when one is due.
  std::optional<Snapshot> look(const EventProcessor& processor);
  /// Starts the clock anew.
  void reset();

 private:
  using Clock = std::chrono::steady_clock;

  double interval_;
  Latencies latencies_;
  Clock::time_point start_ = Clock::now();
  /// Of the last snapshot.
  double seconds_ = 0;
  std::uint64_t events_ = 0;
};

}  // namespace hitstream::job
