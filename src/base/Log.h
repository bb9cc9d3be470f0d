#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace hitstream {

/// Writes `text` and a newline to standard output and flushes it. Lines of different threads do not mix.
void printLine(std::string_view text) noexcept;

template <class... Args>
void report(fmt::format_string<Args...> format, Args&&... args) {
  printLine(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace hitstream
