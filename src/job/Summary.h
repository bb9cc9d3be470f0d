#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hitstream/base/Figures.h"
#include "hitstream/device/Device.h"
#include "hitstream/framework/detail/Slot.h"

namespace hitstream::job {

/// The time from the start of an event to the end of its last module, in seconds.
struct Latency {
  double median = 0;
  double percentile99 = 0;
  double maximum = 0;
};

/// What the paths of a job have taken.
struct TriggerSummary {
  struct Rate {
    std::uint64_t count = 0;
    /// Of all events, with the half-width of Wilson's 68% interval, which is not 0 for a count of 0.
    double share = 0;
    double error = 0;
  };

  struct OfPath {
    std::string name;
    std::uint64_t prescale = 1;
    Rate taken{};
    /// By no other path.
    std::uint64_t alone = 0;
    /// With each path, in their order.
    std::vector<std::uint64_t> overlaps{};
  };

  /// The schedule must have a menu.
  TriggerSummary(const Tally& tally, const Schedule& schedule);

  /// Refused ones included.
  std::uint64_t events;
  /// In Hz.
  std::optional<double> inputRate;
  Rate selected;
  std::vector<OfPath> paths;
};

/// What a run was like.
struct Summary {
  /// A job that fails leaves what it knew.
  enum class Known : std::uint8_t { SetUp, Speed, Outcome };

  struct Pool {
    std::string name;
    AllocatorStatistics statistics;
    /// Of its calls to the driver, those that the warm-up made.
    std::uint64_t fromDriverInWarmUp = 0;
  };

  struct ModuleFigures {
    std::string label;
    /// Its own, and `passed` and `rejected` of a filter.
    Figures figures;
  };

  Known known = Known::SetUp;
  unsigned threads = 1;
  unsigned eventsPerLaunch = 1;

  std::string backend{};
  std::size_t streams = 0;
  /// Timed, refused and rejected ones included.
  std::uint64_t events = 0;
  double seconds = 0;
  double cpuSeconds = 0;
  /// Of all the processes that share the job.
  unsigned allThreads = 1;
  bool interrupted = false;
  Latency latency{};
  std::int64_t peakResidentBytes = 0;
  std::vector<Pool> pools{};
  /// What a front end adds.
  Figures more{};

  std::uint64_t refused = 0;
  /// Attempts that were repeated with more room.
  std::uint64_t redone = 0;
  std::vector<ModuleFigures> modules{};
  /// After the last event, mostly for closing files.
  double finishSeconds = 0;
  std::optional<TriggerSummary> trigger{};

  double throughput() const { return static_cast<double>(events) / seconds; }
  double cpuPercentPerThread() const { return 100 * cpuSeconds / seconds / allThreads; }
};

/// What a job is like while it runs.
struct Snapshot {
  /// Since the first timed event.
  double seconds = 0;
  std::uint64_t events = 0;
  /// These two are of the events since the snapshot before.
  double rate = 0;
  Latency latency{};
  std::int64_t residentBytes = 0;
  std::vector<Summary::Pool> pools{};
  Figures errors{};
  std::optional<TriggerSummary> trigger{};
  /// Only if several processes share the job.
  std::optional<unsigned> rank{};
};

/// The line of --status.
std::string jsonOf(const Snapshot& now);

/// The text of --json. `error` is empty unless the job failed.
std::string jsonOf(const Summary& summary, const std::string& program, int exitStatus, const std::string& error);

}  // namespace hitstream::job
