#pragma once

#include "app/run/Options.h"
#include "framework/Job.h"

namespace hitstream {

/// The whole reconstruction, with the transfers and outputs that the options ask for.
Job standardJob(const Options& options);

}  // namespace hitstream
