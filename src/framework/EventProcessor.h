#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "hitstream/framework/detail/EventFeed.h"
#include "hitstream/framework/detail/Slot.h"

namespace hitstream {

/// What one process does of a job. See Divisible.
enum class Share : std::uint8_t { Whole, Ranges, RangesAndGathering };

/// Sizes batches by the size of the events, the memory, and what the input has ready.
inline constexpr unsigned kAutomaticBatches = ~0U;

struct ProcessorOptions {
  /// At most this many steps run at once.
  unsigned threads = 1;
  /// The device of each slot.
  std::vector<std::shared_ptr<Device>> slots{};
  /// The events that a slot takes at once, or kAutomaticBatches.
  unsigned batchSize = 1;
  LaunchOptions launch{};
  /// They must outlive the processor.
  std::vector<Monitor*> monitors{};
  /// A slot that makes no progress for this long is reported. Zero turns that off.
  std::chrono::duration<double> watchdog{60};
  /// Once this is true, no further event starts. A signal handler may set it.
  const std::atomic<bool>* stop = nullptr;
  /// Called on the thread of run(), several times a second, with the events finished so far.
  std::function<void(std::uint64_t)> progress{};
  Share share = Share::Whole;
  Rank rank{};
  /// Null for a job without paths.
  std::shared_ptr<const Menu> menu{};
};

struct RunResult {
  Tally tally;
  /// Whether ProcessorOptions::stop cut the run short.
  bool interrupted = false;
  double seconds = 0;
  /// Of the whole process.
  double cpuSeconds = 0;
};

/// Keeps the slots' events in flight on a pool of threads. No worker waits for a device: a slot that has submitted
/// its work is suspended, and a polling thread resumes it as a new task.
class EventProcessor {
 public:
  /// Constructs the modules and calls their begin().
  EventProcessor(const Registry& registry, const ModuleList& job, ProcessorOptions options);
  EventProcessor(const EventProcessor&) = delete;
  EventProcessor& operator=(const EventProcessor&) = delete;
  ~EventProcessor();

  const Schedule& schedule() const;

  /// Processes events: any number of warm-ups, then one timed run. After a failure no further event starts, those in
  /// flight are drained, and the first failure is thrown.
  RunResult run(const RunLength& length = {});

  /// For a job that is done in ranges: like run(), but leaves what the events add in the empty `folder`.
  /// An interrupted range holds the first of its events, as many as the tally says.
  RunResult runRange(const RunLength& length, const std::filesystem::path& folder);

  /// Adds a folder that runRange() of any process has filled, and returns its tally.
  Tally gather(const std::filesystem::path& folder);

  /// How many events the slots hold when all are full, as far as their size is known by now.
  std::size_t eventsInFlight() const;

  /// Of this process's timed events since the start or renew(). Call it on the thread of run(), as from `progress`.
  /// Nothing during a warm-up.
  std::optional<Tally> tallySoFar() const;

  /// See Divisible::grain().
  std::uint64_t grain() const;

  /// Calls finish() of each module, in order.
  void finish();

  /// After finish(): makes ready for another timed run, and keeps the conditions, threads and memory. If it returns
  /// false, that takes a new processor.
  bool renew(const Registry& registry);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace hitstream
