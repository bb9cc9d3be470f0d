#pragma once

#include "hitstream/cli/tools/compare/Options.h"
#include "hitstream/cli/tools/compare/Results.h"

namespace hitstream::compare {

/// Prints what differs between A and B, then a summary. True if they agree within the tolerances. Damaged results
/// throw InputError.
bool compareResults(const Results& a, const Results& b, Options options);

}  // namespace hitstream::compare
