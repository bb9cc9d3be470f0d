#pragma once

// Jobs and modules as text.

#include <string>

#include "hitstream/framework/detail/Schedule.h"
#include "hitstream/job/Description.h"

namespace hitstream::job {

/// As TOML writes it.
std::string valueText(const Setting& value);

/// Whether it is a module's `data` that only repeats the job's data directory.
bool isJobData(const ParameterInfo& parameter, const std::string& data);

/// The keys of [job] that give the job's paths, and then their tables. Empty if it has none.
std::string menuText(const Schedule& schedule);

/// A job file that runs this job, with every parameter and its description. `data` is the job's data directory.
std::string dumpJob(const Schedule& schedule, const Description& description, const std::string& data);

/// Its job file has no outputs, downloads, threads or directories, and nothing of how the events are read or which part
/// of them a process takes.
JobRecord recordOf(const Schedule& schedule, const std::string& data);

/// The flow of products and conditions, for Graphviz.
std::string graphOf(const Schedule& schedule);

/// A type of module, with its inputs, outputs and parameters.
std::string describeType(const Registry& registry, const std::string& type);

}  // namespace hitstream::job
