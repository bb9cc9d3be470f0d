#pragma once

#include <optional>

#include "hitstream/device/detail/Profiler.h"
#include "hitstream/job/Settings.h"
#include "hitstream/job/monitors/Latencies.h"
#include "hitstream/job/monitors/NvtxRanges.h"
#include "hitstream/job/monitors/Status.h"
#include "hitstream/job/monitors/Timing.h"
#include "hitstream/job/monitors/Trace.h"

namespace hitstream::job {

/// What watches the events of one run.
struct Instruments {
  Instruments(const Settings& settings, std::size_t slots) : latencies(slots), ranges(slots) {
    if (settings.timing) timing.emplace(slots);
    if (!settings.trace.empty()) trace.emplace(slots);
    if (settings.statusSeconds > 0) status.emplace(settings.statusSeconds, slots);
  }

  std::vector<Monitor*> monitors() {
    std::vector<Monitor*> all{&latencies};
    if (timing) all.push_back(&*timing);
    if (trace) all.push_back(&*trace);
    if (status) all.push_back(&status->monitor());
    if (profiler::attached()) all.push_back(&ranges);
    return all;
  }

  /// Forgets the run before.
  void reset() {
    latencies.reset();
    if (timing) timing->reset();
    if (trace) trace->reset();
    if (status) status->reset();
  }

  Latencies latencies;
  NvtxRanges ranges;
  std::optional<Timing> timing;
  std::optional<Trace> trace;
  std::optional<Status> status;
};

}  // namespace hitstream::job
