#pragma once

#include "hitstream/cli/Options.h"

namespace hitstream {

/// Whether the job has the page of a detector, as the general job has.
bool hasDetector(const job::Description& job);

/// Applies --detector to what the job files say. An empty name changes nothing.
void chooseDetector(const std::string& name, job::Description& job);

/// Turns options.flags into edits of options.job. It is the only place outside the plugins that names a module's type.
void editJobByFlags(Options& options);

}  // namespace hitstream
