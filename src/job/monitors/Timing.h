#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "hitstream/framework/Monitor.h"

namespace hitstream::job {

/// The time of each module on the host and of each kernel on its device, over the timed events.
class Timing : public Monitor {
 public:
  explicit Timing(std::size_t slots) : slots_(slots) {}

  void eventsBegan(unsigned slot, std::span<const EventId> events) override;
  void stepBegan(const StepInfo& step) override;
  void stepEnded(const StepInfo& step) override;
  void kernelRan(unsigned slot, const KernelTime& time) override;

  /// Two tables, of means over `events`.
  void print(std::uint64_t events) const;
  void reset() { slots_.assign(slots_.size(), {}); }

 private:
  struct Row {
    std::string module;
    /// Empty for the time of the module's own steps.
    std::string kernel;
    double seconds = 0;
  };

  struct alignas(128) PerSlot {
    bool warmUp = false;
    std::chrono::steady_clock::time_point stepBegan;
    /// By place in the schedule.
    std::vector<Row> modules;
    std::vector<Row> kernels;
  };

  static void add(std::vector<Row>& rows, std::string_view module, std::string_view kernel, double seconds);

  std::vector<PerSlot> slots_;
};

}  // namespace hitstream::job
