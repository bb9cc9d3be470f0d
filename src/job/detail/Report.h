#pragma once

// What a job logs.

#include <string>

#include "hitstream/framework/EventProcessor.h"
#include "hitstream/job/Summary.h"

namespace hitstream::job {

/// The `Processing` line. `length` is like "10 events".
void reportStart(const std::string& length, std::uint64_t warmUpEvents, std::size_t concurrentEvents, unsigned threads);

/// Logs the exception that is being handled, and returns its text.
std::string reportFailure();

/// Filters, refused events and an interruption; nothing if there were none.
void reportOutcome(const RunResult& result, const Schedule& schedule);

/// The rates of the paths, and their overlaps.
void reportTrigger(const TriggerSummary& trigger);

/// The allocators, and the events that were redone.
void reportResources(const Summary& summary, std::uint64_t events);

/// The last line of a job.
void reportThroughput(const Summary& summary);

}  // namespace hitstream::job
