#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "hitstream/framework/detail/Batching.h"
#include "hitstream/framework/detail/Schedule.h"

namespace hitstream {

/// How long a run lasts. With neither limit it is one pass over the input.
struct RunLength {
  std::optional<std::uint64_t> events{};
  /// The clock is read after each whole pass over the input.
  std::optional<std::chrono::duration<double>> time{};
  bool warmUp = false;
  /// The index of the first event among the chosen ones, for a run that is one range of a job.
  std::uint64_t first = 0;
};

/// Hands out the chosen events of one run, in order. Any thread may call it; the usual path takes no lock.
class EventFeed {
 public:
  enum class Answer : std::uint8_t {
    Events,
    Later,  ///< the input or an output is not ready
    Ended,
  };

  /// Prepares the source.
  EventFeed(const Schedule& schedule, const RunLength& length);

  /// When the source was prepared. The run's time counts from then.
  std::chrono::steady_clock::time_point start() const { return start_; }

  /// Replaces `events` by a batch of the next ones. It is short if no more are ready. An automatic batch is short only
  /// if few are in flight, and else waits for those, never for the input.
  Answer take(const Batching& batching, std::vector<EventId>& events);
  /// Says that a batch has ended, or has been dropped.
  void batchEnded() { inFlight_.fetch_sub(1, std::memory_order_relaxed); }

  /// Whether take() would now give something other than Later.
  bool ready(const Batching& batching) const;

  /// The module that does not admit the next event, or null.
  const Module* heldBackBy() const { return objector(next_); }

  /// Returns events that were taken but cannot be processed by their slot. They are handed out first.
  void giveBack(std::span<const EventId> events);
  bool hasReturned() const { return hasReturned_; }

  /// Hands out no further event, but for those given back, which an ordered output waits for.
  void stop() { stopped_ = true; }
  /// Whether stop() kept an event from being processed.
  bool cutShort() const;

 private:
  /// How many events from `first` on can start.
  std::pair<Answer, unsigned> available(std::uint64_t first, const Batching& batching) const;
  /// The source's, in ordinals.
  Source::Supply supply() const;
  const Module* objector(std::uint64_t ordinal) const;
  EventId identify(std::uint64_t ordinal) const;
  void prepareSource(const RunLength& length);
  bool takeReturned(unsigned most, std::vector<EventId>& events);

  const Schedule& schedule_;
  bool warmUp_;
  std::uint64_t first_;
  /// What the source calls the first event.
  std::uint64_t firstInSource_;
  std::uint64_t passLength_;
  std::uint64_t end_;
  std::chrono::steady_clock::time_point start_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  std::atomic<bool> stopped_{false};
  std::atomic<bool> hasReturned_{false};
  std::mutex mutex_;
  std::vector<EventId> returned_;
  alignas(128) std::atomic<std::uint64_t> next_{0};
  std::atomic<int> inFlight_{0};
};

}  // namespace hitstream
