#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hitstream/job/Description.h"
#include "hitstream/job/Settings.h"

namespace hitstream {

/// How a job is done in ranges of events.
struct RangeOptions {
  bool mpi = false;
  bool resume = false;
  /// Empty for the default work directory.
  std::string checkpoint;
  /// 0 to size the ranges by the measured rate.
  std::uint64_t events = 0;
  /// The length of all shards together, if it was given.
  std::optional<std::uint64_t> jobEvents;

  bool wanted() const { return mpi || resume || !checkpoint.empty(); }
};

/// This process's share of such a job. Returns the exit status, which is the same on all ranks.
int runInRanges(const job::Description& description, const job::Settings& given, const job::Length& length,
                const RangeOptions& options);

}  // namespace hitstream
