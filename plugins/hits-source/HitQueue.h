#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "HitColumns.h"
#include "hitstream/framework/Module.h"
#include "hitstream/io/ReadingThread.h"

namespace hitstream::pixel {

/// Fetches the events of a run on a thread of its own, a bounded way ahead of the workers. Events in flight do not
/// count for the bound, so no number of streams can starve them.
class HitQueue {
 public:
  struct Item {
    /// Null at the end.
    std::shared_ptr<const HitColumns> columns;
    EventId id;
  };
  /// Gives the event with an index. It may throw ReadCancelled once the flag is set.
  using Fetch = std::function<Item(std::uint64_t index, const std::atomic<bool>& cancel)>;

  /// Fetches from `first` up to `end`. It must have been stopped.
  void start(std::uint64_t first, std::uint64_t end, Fetch fetch);
  /// Ends the thread.
  void join() { thread_.join(); }
  /// Likewise, and throws what has made it fail.
  void stop() { thread_.stop(); }

  /// The flag that Fetch is given.
  const std::atomic<bool>& cancelled() const { return thread_.cancelled(); }

  /// Any thread may call these four, which serve those of a Source. take() is called once for each index.
  Source::Supply supply() const;
  EventId take(std::uint64_t index);
  const HitColumns& columns(const EventId& id) const;
  void retire(const EventId& id);

 private:
  bool run(std::uint64_t end, const Fetch& fetch);

  std::uint64_t first_ = 0;
  std::atomic<std::uint64_t> ready_{0};

  /// By index. The thread's lock guards these two.
  std::map<std::uint64_t, Item> items_;
  /// Of those that have not been taken.
  std::size_t bytesAhead_ = 0;
  ReadingThread thread_;
};

}  // namespace hitstream::pixel
