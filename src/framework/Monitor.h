#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "hitstream/device/detail/Launcher.h"
#include "hitstream/framework/Event.h"

namespace hitstream {

struct StepInfo {
  unsigned slot;
  const EventId& event;
  /// The module's place in the schedule.
  unsigned module;
  const std::string& label;
  bool isAcquire;
};

/// Watches a job, for timing and tracing. Calls for different slots come at once, from any thread; those for one slot
/// never overlap. A step begins and ends on one thread.
class Monitor {
 public:
  Monitor() = default;
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  virtual ~Monitor() = default;

  virtual void eventsBegan(unsigned /*slot*/, std::span<const EventId> /*events*/) {}
  virtual void eventsEnded(unsigned /*slot*/, std::span<const EventId> /*events*/) {}
  virtual void stepBegan(const StepInfo& /*step*/) {}
  virtual void stepEnded(const StepInfo& /*step*/) {}
  /// The slot has handed its work to the device, and has been resumed.
  virtual void suspended(unsigned /*slot*/) {}
  virtual void resumed(unsigned /*slot*/) {}
  /// Only if LaunchOptions::timed is set.
  virtual void kernelRan(unsigned /*slot*/, const KernelTime& /*time*/) {}
};

}  // namespace hitstream
