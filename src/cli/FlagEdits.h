#pragma once

#include "hitstream/cli/Options.h"

namespace hitstream {

/// Turns options.flags into edits of options.job. It is the only place outside the plugins that names a module's type.
void editJobByFlags(Options& options);

}  // namespace hitstream
