#pragma once

#include "ForEach.h"
#include "hitstream/kernel/Atomic.h"
#include "in/Array.h"

namespace hitstream::python {

/// Lists the rows at which the number of the event rises, in any order.
struct FindEvents {
  static constexpr const char* kName = "FindEvents";

  struct Start {
    std::uint64_t row;
    double number;
  };

  struct Tally {
    /// Also of those beyond the room.
    atomic::Key64 starts;
    atomic::Key64 descents;
  };

  Array events;
  std::size_t rows;
  Start* starts;
  std::size_t room;
  Tally* tally;

  HS_INLINE std::size_t size() const { return rows; }
  HS_INLINE void operator()(std::size_t row) const {
    if (row != 0 && events.bits(row) == events.bits(row - 1)) return;
    const double number = events.real(row);
    if (row != 0 && number <= events.real(row - 1)) atomic::add(tally->descents, atomic::Key64{1});
    const atomic::Key64 place = atomic::add(tally->starts, atomic::Key64{1});
    if (place < room) starts[place] = {row, number};
  }
};

}  // namespace hitstream::python
