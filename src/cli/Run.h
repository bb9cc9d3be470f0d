#pragma once

#include "hitstream/cli/Options.h"

namespace hitstream {

/// The whole of the programs cuda and serial. Returns the exit status: 0; 1 after a failure; 2 if events were refused;
/// or 128 plus the signal that interrupted the job.
int runProgram(Program program, int argc, const char* const* argv) noexcept;

}  // namespace hitstream
