#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hitstream/job/Job.h"
#include "out/Joined.h"

namespace hitstream::python {

/// A module whose work a caller's function does.
struct Function {
  enum class Kind : std::uint8_t { Producer, Filter, Selector };

  Kind kind;
  std::string label;
  /// The tables that it takes, with commas.
  std::string reads;
  /// Those of a producer. A filter answers with a row for an event that passes, and a selector with the ascending
  /// numbers of the tracks that it rejects.
  Layout columns;
};

/// The events that a slot has ready for a function.
struct Question {
  const Function* function;
  std::vector<std::uint64_t> events;
  std::vector<JoinedTable> tables;
};

/// What the modules call. It must outlive the job.
struct Functions {
  std::vector<Function> all;
  /// During a run; on any thread, and on several at once. It returns a table for each event.
  std::function<std::vector<Table>(Question)> ask{};
};

/// Adds the producers and the filters to a job that has not been planned. `quality` is that of their tracks.
void addProducersAndFilters(job::Job& job, const Functions& functions, const std::string& quality);
/// Puts each selector between the module that gives the tracks and those that take them.
void addSelectors(job::Job& job, const Functions& functions);

}  // namespace hitstream::python
