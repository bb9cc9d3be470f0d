#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "hitstream/device/Driver.h"

namespace hitstream {

namespace simulated {
class Machine;
}

/// The functions of Driver that reach the device.
enum class DriverCall : std::uint8_t {
  Allocate,
  Release,
  CreateStream,
  DestroyStream,
  Idle,
  Synchronize,
  NativeStream,
  CreateEvent,
  DestroyEvent,
  Record,
  Complete,
  Wait,
  SecondsBetween,
  Upload,
  Download,
  Fill,
  Launch,
  CreateGraph,
  DestroyGraph,
  LaunchGraph,
};

struct SimulatorOptions {
  /// Of the choices between streams.
  std::uint64_t seed = 1;
  /// Of each device. Pinned memory is not counted.
  std::size_t memoryBytes = std::numeric_limits<std::size_t>::max();
  /// Checks every word of a kernel's arguments that looks like a pointer into simulated memory. Turn it off for
  /// kernels with a lone bool or float beside a pointer, whose padding may hold the rest of a stale pointer.
  bool checkArguments = true;
};

/// A machine with any number of pretended GPUs, for finding faults of ordering and ownership without a real one.
///
/// Its streams are asynchronous. A thread of its own runs their work, kernels through onHost, in a random order that
/// favours new work and starves copies. Events behave as CUDA's do. Breaking a rule of the driver is a violation: it
/// is noted, and fails the call or, if enqueued work commits it, faults the device. So does an exception from a kernel.
///
/// Any thread may call any function. Drivers may outlive the simulator.
class Simulator {
 public:
  enum class Failure : std::uint8_t {
    Once,   ///< that call throws Error
    Fault,  ///< that call and all later ones of its device throw DeviceFault, and enqueued work is dropped
  };

  explicit Simulator(SimulatorOptions options = {});

  /// Adds a device. They are numbered from 0.
  std::unique_ptr<Driver> makeDriver();

  /// The device of this thread's last call; at first 0.
  static int currentDevice();

  /// Lets `spared` calls (of this kind) pass and fails the next. A call that frees something does so nevertheless.
  void failCall(std::uint64_t spared, Failure failure, std::optional<DriverCall> kind = {});
  /// Whether the call that is to fail has not come yet.
  bool failurePending() const;

  /// The next `count` pieces of work of this kind, and what follows them in their streams, wait for letGo().
  void hold(DriverCall kind, std::uint64_t count = std::numeric_limits<std::uint64_t>::max());
  void letGo();
  /// Waits until no work can run: all is done, or held back.
  void settle();

  /// `hook` runs in the calling thread at the start of every call, and may make calls itself.
  void beforeEachCall(std::function<void(DriverCall)> hook);

  std::uint64_t calls() const;
  std::uint64_t calls(DriverCall kind) const;
  /// The threads that wait for a device now.
  unsigned blockedThreads() const;
  /// The drivers, allocations, streams, events and graphs that exist.
  std::size_t liveObjects() const;
  /// One line for each; empty if there was none.
  std::string violations() const;

 private:
  std::shared_ptr<simulated::Machine> machine_;
};

}  // namespace hitstream
