#pragma once

#include <functional>
#include <optional>

#include "Workbench.h"
#include "hitstream/framework/Registry.h"
#include "out/Joined.h"

namespace hitstream::python {

/// What a job's collector and its caller tell each other. It must outlive the job.
struct Harvest {
  /// How far the events that start may be ahead of those that are joined.
  std::uint64_t window = 0;
  /// How many may join them.
  unsigned threads = 1;
  /// For the collector on the device.
  const Workbench* bench = nullptr;
  /// If it is not 0, `deliver` gets the tables of so many events at a time, on a thread of its own.
  std::uint64_t chunk = 0;
  std::function<void(std::vector<JoinedTable>)> deliver{};

  /// From the start of a run.
  JobRecord record{};
  std::optional<std::uint64_t> inputEvents{};
  /// After a run: the tables that were not delivered. None if the last chunk was full.
  std::vector<JoinedTable> tables{};
};

/// Each registers a type of module, and returns its name. Both have the parameters `keep` and `quality`.
std::string addHostCollector(Registry& registry, Harvest& harvest);
std::string addDeviceCollector(Registry& registry, Harvest& harvest, bool fromArrays);

}  // namespace hitstream::python
