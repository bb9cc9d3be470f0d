#pragma once

#include <string_view>

namespace hitstream {

/// Shows `text` on the last line of the terminal on standard error, until the next call or printLine() removes it.
void showStatus(std::string_view text) noexcept;

}  // namespace hitstream
