#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "hitstream/device/detail/Batch.h"
#include "hitstream/framework/Monitor.h"
#include "hitstream/framework/detail/Schedule.h"

namespace hitstream {

/// What became of the events of a run.
struct Tally {
  std::uint64_t events = 0;
  std::uint64_t refused = 0;
  /// Attempts that were repeated with more room.
  std::uint64_t redone = 0;
  /// By the filter's place in the schedule.
  std::vector<std::uint64_t> passed{};
  std::vector<std::uint64_t> rejected{};
  PathCounts paths = PathCounts();

  Tally& operator+=(const Tally& other);
};

/// Takes one event, or one batch of events, through the schedule. It owns a stream and the memory that it has drawn.
/// One thread uses it at a time.
class Slot {
 public:
  enum class Progress : std::uint8_t { Finished, Suspended };

  /// Its memory is cut to `batchSize` ordinary events.
  Slot(unsigned index, Device& device, const Schedule& schedule, unsigned batchSize, LaunchOptions options,
       std::span<Monitor* const> monitors);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  void start(std::span<const EventId> events);

  /// Runs every step that can run. After Suspended, call it again once deviceFinished().
  Progress advance();

  /// Throws if the device has failed; that is looked into only if `thorough`.
  bool deviceFinished(bool thorough);

  /// After a failure: whether the device has let go of the slot's memory.
  bool drained() const { return batch_.drained(); }
  /// Forgets the events and gives up all memory. The slot must be drained.
  void abandon();
  /// Sizes the memory for fewer events than at first. Only after abandon().
  void shrink(unsigned batchSize) { batch_.resize(batchSize); }

  /// Between batches: takes the memory that a warm-up has shown any slot to need.
  void settle() { batch_.settle(); }

  /// Empty between batches.
  std::span<const EventId> events() const { return events_; }
  /// Whether no observer has seen these events yet, so that they can start afresh elsewhere.
  bool canRestart() const { return !observed_ && !events_.empty(); }
  Device& device() { return batch_.resources().device; }
  Tally takeTally();
  /// Any thread may ask.
  Tally tallySoFar() const;

  /// Where the slot is. Any thread may ask.
  struct Whereabouts {
    /// Changes with every step.
    std::uint64_t ticks;
    /// 0 between batches.
    std::uint64_t event;
    /// The module whose step runs, or ran last.
    const char* module;
    bool inStep;
  };
  Whereabouts whereabouts() const;

 private:
  enum class State : std::uint8_t;
  class Passage;

  void beginAttempt();
  void runReadySteps(Passage& passage);
  void runStep(Passage& passage, unsigned module, bool isAcquire);
  void callModule(Passage& passage, unsigned module, bool isAcquire);
  void callProduce(Passage& passage, unsigned module);
  void decidePaths(Passage& passage) const;
  void count(const Passage& passage);
  void observe(Passage& passage);
  bool submit();
  /// Returns whether some event ran out of room.
  bool handleOverflows();
  void end();
  void retire();
  /// Throws the exception being handled again, naming the events and the modules with work on the device.
  [[noreturn]] void rethrowForDevice();
  /// Null means that no step runs.
  void setWhereabouts(const char* module);

  unsigned index_;
  const Schedule& schedule_;
  LaunchOptions options_;
  std::span<Monitor* const> monitors_;
  Batch batch_;
  std::vector<std::unique_ptr<Passage>> passages_;
  std::vector<Recorder*> recorders_;
  std::vector<EventId> events_;
  bool begun_ = false;
  bool suspended_ = false;
  bool observed_ = false;
  mutable std::mutex tallyMutex_;
  Tally tally_;
  std::atomic<std::uint64_t> ticks_{0};
  std::atomic<std::uint64_t> currentEvent_{0};
  std::atomic<const char*> currentModule_{""};
  std::atomic<bool> inStep_{false};
};

}  // namespace hitstream
