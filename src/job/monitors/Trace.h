#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "hitstream/framework/Monitor.h"

namespace hitstream::job {

/// A timeline of the timed events in the Trace Event Format, which Perfetto opens: the steps of modules by thread, and
/// the events and waits for the device by stream. Its memory is bounded; a long job is traced from its start.
class Trace : public Monitor {
 public:
  explicit Trace(std::size_t slots) : slots_(slots) {}

  void eventsBegan(unsigned slot, std::span<const EventId> events) override;
  void eventsEnded(unsigned slot, std::span<const EventId> events) override;
  void stepBegan(const StepInfo& step) override;
  void stepEnded(const StepInfo& step) override;
  void suspended(unsigned slot) override;
  void resumed(unsigned slot) override;

  /// Says so if events were left out.
  void write(const std::string& path) const;
  void reset() { slots_.assign(slots_.size(), {}); }

 private:
  enum class Kind : std::uint8_t { Events, Wait, Acquire, Produce };

  /// Times are in microseconds.
  struct Interval {
    double begin;
    double end;
    Kind kind;
    /// Of a step.
    unsigned module;
    int thread;
    std::uint64_t firstEvent;
    std::uint64_t lastEvent;
  };

  struct alignas(128) PerSlot {
    bool recording = false;
    double eventsBegan = 0;
    /// Of the step or wait that is under way.
    double partBegan = 0;
    std::uint64_t eventsLeftOut = 0;
    std::vector<Interval> intervals;
    /// By place in the schedule.
    std::vector<std::string> labels;
  };

  double now() const;

  std::vector<PerSlot> slots_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace hitstream::job
