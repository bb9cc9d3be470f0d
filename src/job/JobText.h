#pragma once

// Jobs and modules as text.

#include <string>
#include <string_view>

#include "hitstream/framework/ModuleConfig.h"
#include "hitstream/job/JobFile.h"

namespace hitstream {

class Registry;
class Schedule;

/// A string literal that both TOML and JSON read.
std::string literal(std::string_view text);

/// As TOML writes it. JSON reads that too, if it is finite.
std::string valueText(const Setting& value);

/// A job file that runs this job, with every parameter and its description. `data` is the job's
/// data directory.
std::string dumpJob(const Schedule& schedule, const JobFile& settings, const std::string& data);

/// Whether it is one of the sources that come with Hitstream, which can skip events and take a shard.
bool isShippedSource(const ModuleConfig& module);

/// A job file with only what decides the results: no outputs, transfers, threads or directories, and nothing of how
/// the events are read or which part of them a process takes.
std::string provenance(const Schedule& schedule, const std::string& data);

/// The flow of products and conditions, for Graphviz.
std::string graphOf(const Schedule& schedule);

/// A type of module, with its inputs, outputs and parameters.
std::string describeType(const Registry& registry, const std::string& type);

}  // namespace hitstream
