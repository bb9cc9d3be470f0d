#pragma once

#include <string>
#include <vector>

#include "hitstream/framework/ModuleConfig.h"
#include "hitstream/job/Options.h"

namespace hitstream {

class Registry;

/// Loads the plugins that come with Hitstream, and then those in `folders`.
void loadPlugins(Registry& registry, const std::vector<std::string>& folders);

struct AssembledJob {
  Job modules;
  /// The data directory of the modules that were given none of their own. Empty if no module takes one.
  std::string data;
};

/// The standard job, changed by the job files and --set, with the transfers and outputs that the flags ask for.
AssembledJob assembleJob(const Registry& registry, const Options& options);

}  // namespace hitstream
