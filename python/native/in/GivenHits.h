#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "Workbench.h"
#include "hitstream/base/Error.h"
#include "in/Array.h"

namespace hitstream::python {

/// The rows must be sorted by event first.
class Unordered : public InputError {
 public:
  using InputError::InputError;
};

/// A caller's table of hits, for one run.
struct GivenHits {
  struct Column {
    std::string name;
    /// Empty if it is not stated.
    std::string unit;
    Array array;
  };

  struct Event {
    std::uint64_t number;
    std::size_t first;
    std::size_t rows;
    /// See note().
    mutable std::uint32_t leftOut = 0;
    mutable std::uint32_t repeated = 0;
  };

  /// Fills in `events`. Throws InputError.
  void findEvents();
  /// Null if there is none.
  const Column* find(std::string_view name) const;
  /// Changes whenever modules would have to begin anew.
  std::string signature() const;
  /// Any thread may say how many rows of an event lie in no listed layer, and how many repeat another.
  void note(std::size_t entry, std::uint32_t leftOut, std::uint32_t repeated) const;
  /// Tells the user of those; of hits left out only if their share is well above that which was `told` first.
  void remark(std::optional<double>& told) const;

  std::vector<Column> columns;
  std::size_t rows = 0;
  /// Whether positions are in cm and from the beam spot, whatever the detector.
  bool asResults = false;
  /// On the host: the number that each row had before the caller sorted them, if it has.
  Array origins{};
  /// That of the GPU which holds the arrays, or null for the host. Those of the host have no gaps.
  const Workbench* bench = nullptr;

  std::vector<Event> events{};
  mutable std::mutex mutex{};
};

}  // namespace hitstream::python
