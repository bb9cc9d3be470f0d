#pragma once

#include <optional>

#include "hitstream/job/Latencies.h"
#include "hitstream/job/NvtxRanges.h"
#include "hitstream/job/Summary.h"
#include "hitstream/job/Timing.h"
#include "hitstream/job/Trace.h"

namespace hitstream {

/// Whatever the flags ask to watch the events of this process.
class Instruments {
 public:
  /// `trace` and `json` may be null.
  Instruments(const Options& options, const Devices& devices, Trace* trace, JsonSummary* json);

  /// Those of the flags, with these instruments as monitors. From now on a signal stops the events.
  ProcessorOptions processorOptions();

  /// Adds the latency and the memory to the JSON.
  void record() const;
  /// The tables of --stats and --timing. `ownEvents` are those that this process has timed.
  void print(const RunResult& result, std::uint64_t ownEvents) const;

 private:
  const Options& options_;
  const Devices& devices_;
  Trace* trace_;
  JsonSummary* json_;
  Timing timing_;
  Latencies latencies_;
  NvtxRanges ranges_;
};

}  // namespace hitstream
