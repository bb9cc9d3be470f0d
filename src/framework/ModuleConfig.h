#pragma once

#include <map>
#include <string>
#include <vector>

#include "hitstream/base/Parameters.h"

namespace hitstream {

/// One module of a job.
struct ModuleConfig {
  std::string type{};
  /// Unique in the job.
  std::string label{};
  Parameters parameters{};
  /// The product label of each input and output whose label is not its name.
  std::map<std::string, std::string> inputs{};
  std::map<std::string, std::string> outputs{};
  /// Where the module was configured, such as a file and line; it starts error messages. May be empty.
  std::string place{};
  /// The same for single parameters, inputs and outputs, by name.
  std::map<std::string, std::string> places{};
};

/// The modules run in this order, as far as their inputs allow.
using ModuleList = std::vector<ModuleConfig>;
/// Its name in release 0.1. A whole job, with its devices and reports, is a job::Job.
using Job = ModuleList;

}  // namespace hitstream
