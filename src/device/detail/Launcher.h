#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "hitstream/device/detail/Queue.h"

namespace hitstream {

enum class LaunchMode : std::uint8_t {
  Graph,        ///< a sequence that recurs is replayed as a graph
  Direct,       ///< one driver call for each kernel
  Synchronous,  ///< direct, waiting for each kernel, so that a fault names the guilty one
};

struct KernelTime {
  const KernelInfo* kernel;
  const char* origin;
  std::uint32_t events;
  double seconds;
};

struct LaunchOptions {
  LaunchMode mode = LaunchMode::Graph;
  /// Measures each kernel, which rules out graphs.
  bool timed = false;
  /// Whether so many queues share the device that an event should not spread out, even if it is launched alone.
  bool crowded = false;
};

/// Puts sequences of launches on one queue. A graph cannot overlap itself, so each queue has its own launcher.
class Launcher {
 public:
  Launcher(Queue queue, LaunchOptions options) : queue_(std::move(queue)), options_(options) {}

  /// Throws, naming the kernel, unless this device can run it with this many blocks for each event.
  void check(const KernelInfo& kernel, std::uint32_t blocks) const;

  bool crowded() const { return options_.crowded; }

  void run(std::span<const Launch> sequence);
  void runDirectly(const Launch& launch);

  /// Whether the times of all launches so far can be taken.
  bool timesReady() const { return measurements_.empty() || measurements_.back().end.reached(); }
  void takeTimes(const std::function<void(const KernelTime&)>& take);
  void discardTimes() { measurements_.clear(); }

 private:
  struct Known {
    std::vector<Launch> sequence;
    /// Null until the sequence is seen a second time.
    std::shared_ptr<DriverGraph> graph;
  };
  struct Measurement {
    Launch launch;
    Fence begin;
    Fence end;
  };

  DriverGraph* graphFor(std::span<const Launch> sequence);

  Queue queue_;
  LaunchOptions options_;
  /// The most recently used comes first.
  std::vector<Known> known_;
  std::vector<Measurement> measurements_;
};

}  // namespace hitstream
