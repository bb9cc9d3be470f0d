#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

namespace hitstream {

enum class LogLevel : std::uint8_t { Info, Note, Warning, Error };

/// Takes one message, which may have several lines and has no newline at its end. Calls never overlap, and may come
/// from any thread. What it throws is dropped.
using LogSink = std::function<void(LogLevel level, std::string_view text)>;

/// Sends the messages of this process to `sink`, and returns the one before. The first, like an empty one, is
/// printMessage().
LogSink setLogSink(LogSink sink);

/// Writes to standard output and flushes it. A note or a warning starts with that word, after `prefix`.
void printMessage(LogLevel level, std::string_view text, std::string_view prefix = "") noexcept;

void logMessage(LogLevel level, std::string_view text) noexcept;

inline void printLine(std::string_view text) noexcept { logMessage(LogLevel::Info, text); }

template <class... Args>
void report(fmt::format_string<Args...> format, Args&&... args) {
  printLine(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void logNote(fmt::format_string<Args...> format, Args&&... args) {
  logMessage(LogLevel::Note, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void logWarning(fmt::format_string<Args...> format, Args&&... args) {
  logMessage(LogLevel::Warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace hitstream
