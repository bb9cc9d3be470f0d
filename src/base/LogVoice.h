#pragma once

// For one of several processes that share a standard output.

#include <string>

namespace hitstream {

/// While muted, printLine() prints nothing.
void muteLines(bool muted) noexcept;

/// Puts `prefix` before whatever printLine() prints from now on.
void prefixLines(std::string prefix);

}  // namespace hitstream
