#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <vector>

#include "hitstream/framework/Monitor.h"
#include "hitstream/job/Summary.h"

namespace hitstream::job {

/// The time from the start of each timed event to the end of its last module, kept in bins 1% wide.
class Latencies : public Monitor {
 public:
  explicit Latencies(std::size_t slots) : slots_(slots) {}

  void eventsBegan(unsigned slot, std::span<const EventId> events) override;
  void eventsEnded(unsigned slot, std::span<const EventId> events) override;

  /// Zeros if there was no event.
  Latency summary() const { return gather(false); }
  /// The same, and forgets those events. Any thread may call it at any time.
  Latency take() { return gather(true); }
  void reset() { take(); }

 private:
  /// From 100 ns to over a day.
  static constexpr std::size_t kBins = 2800;

  struct alignas(128) PerSlot {
    std::chrono::steady_clock::time_point began;
    /// For the two below.
    std::mutex mutex;
    double maximum = 0;
    std::vector<std::uint64_t> bins = std::vector<std::uint64_t>(kBins);
  };

  Latency gather(bool forget) const;

  mutable std::vector<PerSlot> slots_;
};

}  // namespace hitstream::job
