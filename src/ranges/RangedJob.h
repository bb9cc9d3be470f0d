#pragma once

#include "hitstream/job/Options.h"

namespace hitstream {

/// This process's part of a job that is done in ranges of events. Returns the exit status, which all ranks share.
int runInRanges(const Options& options);

}  // namespace hitstream
