#pragma once

#include <cstdint>
#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace hitstream {

struct Options;

/// The flags for a job that is done in ranges of events.
struct RangeOptions {
  bool mpi = false;
  bool resume = false;
  /// Empty for the default work directory.
  std::string checkpoint;
  /// 0 to size the ranges by the measured rate.
  std::uint64_t events = 0;

  bool wanted() const { return mpi || resume || !checkpoint.empty(); }
};

void declareRanges(CLI::App& group, Options& options);

}  // namespace hitstream
