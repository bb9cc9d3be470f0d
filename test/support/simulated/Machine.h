#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "hitstream/device/detail/PinnedRanges.h"
#include "support/simulated/AddressSpace.h"
#include "support/simulated/Simulator.h"

namespace hitstream::simulated {

inline constexpr std::size_t kCallKinds = static_cast<std::size_t>(DriverCall::LaunchGraph) + 1;

/// A rule of the driver is broken.
class Violation : public Error {
 public:
  using Error::Error;
};

/// A stream, event or graph. It stays in memory when it is destroyed, so that a later use is recognised.
struct Object {
  int device = 0;
  bool destroyed = false;
};

struct Stream;

/// The work that a stream had been given at some moment. Without a stream it counts as reached.
struct Mark {
  bool reached() const;

  const Stream* stream = nullptr;
  std::uint64_t number = 0;
};

struct Work {
  DriverCall kind;
  std::function<void(const Work&)> run{};
  /// What a copy or a fill writes.
  std::span<const std::byte> target{};
  Mark after{};
  /// Counts the work of the whole machine, in the order of enqueueing.
  std::uint64_t number = 0;
  bool held = false;
};

struct Stream : Object {
  std::deque<Work> pending;
};

/// What the drivers of one simulator share, and the thread that does their work. Everything is guarded by `mutex`,
/// which that thread holds while a piece of work runs.
class Machine {
 public:
  using Lock = std::unique_lock<std::mutex>;

  struct PlannedFailure {
    std::uint64_t spared;
    Simulator::Failure failure;
    std::optional<DriverCall> kind;
  };

  explicit Machine(SimulatorOptions chosen);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  Mark enqueue(Stream& stream, Work work);
  /// Marks all that has been enqueued on `stream`.
  Mark end(const Stream& stream) const { return {&stream, lastNumber_}; }
  /// Waits for what has been enqueued on `stream`, or, if that is null, on the whole device.
  void await(Lock& lock, int device, const Stream* stream);
  void settle(Lock& lock);
  void letGo();

  /// Drops the work of the device and makes its later calls fail.
  void fault(int device, const std::string& cause);
  /// Counts a call, and throws if it is to fail.
  void admit(int device, DriverCall kind);
  void noteViolation(int device, DriverCall kind, const std::string& text);

  /// Throws Violation unless the range lies in one allocation of this kind and device that has not been freed.
  void checkRange(int device, Memory kind, const void* start, std::size_t bytes);
  /// Runs a kernel, after checking where its arguments point.
  void runKernel(int device, const Launch& launch, const Work& work);

  const SimulatorOptions options;
  std::mutex mutex;
  AddressSpace memory;
  PinnedRanges pinned;
  std::deque<Stream> streams;
  /// For each device: why it has faulted, or nothing.
  std::vector<std::string> faults;
  std::optional<PlannedFailure> plannedFailure;
  std::function<void(DriverCall)> hook;
  std::array<std::uint64_t, kCallKinds> toHold{};
  std::array<std::uint64_t, kCallKinds> calls{};
  unsigned blockedThreads = 0;
  std::size_t liveObjects = 0;
  std::string violations;

 private:
  void serve();
  std::vector<Stream*> runnable();
  Stream& choose(std::vector<Stream*> candidates);
  void runFirst(Stream& stream);
  void checkArgument(int device, const void* address, const Work& work);

  std::mt19937_64 random_;
  std::uint64_t lastNumber_ = 0;
  bool stopping_ = false;
  std::condition_variable workArrived_;
  std::condition_variable workDone_;
  std::thread thread_;
};

}  // namespace hitstream::simulated
