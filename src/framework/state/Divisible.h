#pragma once

#include <cstdint>
#include <filesystem>

namespace hitstream {

/// A second base class for a module that keeps something from event to event, such as a sum or a file, so that its
/// job can be done in ranges of events: on several processes, or across a restart. The calls come on one thread, with
/// no event in flight:
///
///   divide(), begin(),
///   for each range that this process takes, in any order: beginRange(), its events, endRange(),
///   and on one process only: gather() for each range of the job, in the order of the events, and finish().
///
/// `folder` belongs to one module and one range. It is made durable after endRange(), and may have another name by the
/// time of gather(). The ordinals of each range count from 0. The result must not depend on where the ranges end.
/// A warm-up is a range of its own. Every process runs it, and that of the one that gathers is gathered first.
class Divisible {
 public:
  Divisible(const Divisible&) = delete;
  Divisible& operator=(const Divisible&) = delete;
  virtual ~Divisible() = default;

  /// Says that the job is done in ranges. Unless this process `gathers`, the module must not touch its outputs.
  virtual void divide(bool /*gathers*/) {}

  /// Every range but the job's last starts and ends at a multiple of this many events, so that each can fill whole
  /// files. An interrupted range is then done again.
  virtual std::uint64_t grain() const { return 1; }
  /// Called before beginRange(), with the number of the job's events before the range. A warm-up gets no call.
  virtual void locateRange(std::uint64_t /*first*/) {}

  /// `folder` is empty.
  virtual void beginRange(const std::filesystem::path& /*folder*/) {}
  /// Writes what the events of this range have added, and forgets it.
  virtual void endRange(const std::filesystem::path& folder) = 0;

  /// Adds what endRange() wrote.
  virtual void gather(const std::filesystem::path& folder) = 0;

 protected:
  Divisible() = default;
};

}  // namespace hitstream
