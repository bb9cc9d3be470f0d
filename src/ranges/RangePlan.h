#pragma once

#include <deque>
#include <span>
#include <vector>

#include "hitstream/ranges/Range.h"

namespace hitstream {

/// What `done`, which is in order, leaves of a job's events. Throws InputError if they overlap or go beyond the job.
std::vector<Range> gapsBetween(std::span<const Range> done, std::uint64_t events);

/// Decides which events a free rank takes. Ranges start small, grow to seconds of work at the rank's measured rate, and
/// shrink towards the end, so that all ranks finish together. It reads no clock.
class RangePlan {
 public:
  /// `inFlight` has the events that each rank runs at once. A `fixedEvents` other than 0 is the size of every range.
  /// Sizes are rounded up to a multiple of `grain`.
  RangePlan(std::span<const Range> todo, std::span<const unsigned> inFlight, std::uint64_t fixedEvents,
            std::uint64_t grain = 1);

  /// Of no events if none is left. Ranges come in ascending order.
  Range take(unsigned rank);
  /// The rank has done a range in this time.
  void measured(unsigned rank, std::uint64_t events, double seconds);

 private:
  struct Pace {
    std::uint64_t inFlight;
    /// Sums in which older ranges count less.
    double events = 0;
    double seconds = 0;
    double secondsInAll = 0;
    std::uint64_t largest = 0;

    double rate() const { return events / seconds; }
  };

  std::uint64_t sizeFor(const Pace& pace) const;
  double rateOfAll() const;

  std::deque<Range> todo_;
  std::uint64_t left_;
  std::uint64_t fixedEvents_;
  std::uint64_t grain_;
  std::vector<Pace> paces_;
};

}  // namespace hitstream
