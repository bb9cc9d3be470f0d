#pragma once

#include <string>
#include <vector>

#include "hitstream/framework/Registry.h"
#include "hitstream/job/Description.h"

namespace hitstream::job {

/// Loads the plugins that come with Hitstream, and then those in `folders`.
void loadPlugins(Registry& registry, const std::vector<std::string>& folders);

struct Assembled {
  ModuleList modules;
  /// The data directory of the modules that were given none of their own. Empty if no module takes one.
  std::string data;
  /// Null if the job has no paths.
  std::shared_ptr<const Menu> menu;
};

/// The modules that a description comes to, with the parameters of each JobRecord filled in. Throws InputError.
Assembled assemble(const Registry& registry, const Description& description);

}  // namespace hitstream::job
