#pragma once

#include "hitstream/job/Job.h"
#include "in/GivenHits.h"

namespace hitstream::python {

/// The ids of the hits, on the device. Empty if the table has none.
struct HitIds {
  Span<const std::uint64_t> values;
};

/// What the source of a job takes its events from. It must outlive the job.
struct ArrayFeed {
  /// During a run.
  const GivenHits* hits = nullptr;
  /// Whether a module on the host needs the columns that are passed on.
  bool needsLabels = true;
};

/// Replaces a job's source of hits by one that reads arrays, with the same conditions and parameters.
void readFromArrays(job::Job& job, const ArrayFeed& feed);

}  // namespace hitstream::python
