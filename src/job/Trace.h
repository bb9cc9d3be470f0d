#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "hitstream/base/Files.h"
#include "hitstream/framework/Monitor.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream {

/// A timeline of the timed events in the Trace Event Format, which Perfetto opens: the steps of modules by thread, and
/// the events and waits for the device by stream. Its memory is bounded; a long job is traced from its start.
class Trace : public Monitor {
 public:
  /// Throws InputError if the file cannot be made.
  Trace(const std::string& file, std::size_t slots);

  void eventsBegan(unsigned slot, std::span<const EventId> events) override;
  void eventsEnded(unsigned slot, std::span<const EventId> events) override;
  void stepBegan(const StepInfo& step) override;
  void stepEnded(const StepInfo& step) override;
  void suspended(unsigned slot) override;
  void resumed(unsigned slot) override;

  /// Says so if events were left out.
  void write();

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
  std::string entryOf(unsigned slot, const Interval& interval) const;

  OutputFile file_;
  std::vector<PerSlot> slots_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace hitstream
