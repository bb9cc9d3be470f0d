#pragma once

#include <atomic>
#include <vector>

#include "RawInput.h"
#include "hitstream/framework/Module.h"
#include "hitstream/io/ReadingThread.h"

namespace hitstream::pixel {

/// Reads the events of a run on a thread of its own, a bounded way ahead of the workers.
///
/// The bound is on the events that have not started. Those in flight do not count, so no number of streams or size of
/// batch can starve the workers. They take a lock only to wake the thread, or to give back a block.
class ReadAhead {
 public:
  /// Both must outlive it. Nobody else may read `input` between start() and stop().
  ReadAhead(RawInput& input, const EventSelection& selection);

  /// These two throw what has made the thread fail, if that was not the input's fault().
  void start(const Source::Request& request);
  void stop() { thread_.stop(); }

  /// Any thread may call these four, which serve those of a Source. take() is called once for each index.
  Source::Supply supply() const;
  EventId take(std::uint64_t index);
  const RawEvent& event(const EventId& id) const;
  void retire(const EventId& id);

  /// Of the recent events. Any thread may ask.
  std::optional<std::uint64_t> meanEventBytes() const {
    const std::uint64_t mean = meanBytes_.load(std::memory_order_relaxed);
    return mean != 0 ? std::optional(mean) : std::nullopt;
  }

  /// After stop(): whether a timed run asked for an event that a cut, or the end of a pipe, kept from it.
  bool ranDry() const { return ranDry_; }
  /// After stop(): whether events were read, and none had a fragment.
  bool sawOnlyZeros() const { return sawEvent_ && !sawFragment_; }

 private:
  struct Item {
    HeldEvent held;
    std::uint64_t number;
    std::uint64_t entry;
  };

  struct Cell {
    std::optional<Item> item;
    /// The memory of the run's events before this one.
    std::uint64_t bytesBefore = 0;
    std::atomic<bool> busy{false};
  };

  bool run();
  std::optional<Item> fetch(std::uint64_t index);
  std::optional<Item> read(std::uint64_t index);
  bool isInRequest(std::uint64_t index) const;
  /// Returns false if it was cancelled.
  bool waitForRoom(std::uint64_t ordinal);
  void publish(std::uint64_t ordinal, Item item);

  RawInput& input_;
  const EventSelection& selection_;
  bool repeatable_;
  Source::Request request_;
  /// A ring, by ordinal.
  std::vector<Cell> ring_;

  // The thread's own.
  /// The first events of a pipe, which serve the warm-up and then the timed run.
  std::vector<Item> kept_;
  /// The indices before this one have numbers in a row.
  std::uint64_t rowEnd_ = 0;
  std::uint64_t bytes_ = 0;
  const std::byte* lastBlock_ = nullptr;
  std::uint64_t mostInFlight_ = 0;
  bool ranDry_ = false;
  bool sawEvent_ = false;
  bool sawFragment_ = false;

  double recentBytes_ = 0;
  std::atomic<std::uint64_t> meanBytes_{0};

  // These count the events of the run.
  std::atomic<std::uint64_t> published_{0};
  std::atomic<std::uint64_t> taken_{0};
  std::atomic<std::uint64_t> retired_{0};
  std::atomic<std::uint64_t> wakeAt_{0};
  ReadingThread thread_;
};

}  // namespace hitstream::pixel
