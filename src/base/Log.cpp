#include "hitstream/base/Log.h"

#include <atomic>
#include <cstdio>
#include <mutex>

#include "hitstream/base/StatusLine.h"

namespace hitstream {
namespace {

std::atomic<bool> statusShown{false};

struct Logger {
  /// Recursive, since a sink may call what logs.
  std::recursive_mutex mutex;
  LogSink sink;
};

Logger& logger() {
  static Logger instance;
  return instance;
}

// There is nowhere left to report a failure to write a report.
void put(std::string_view text, std::FILE* stream) {
  if (!text.empty()) static_cast<void>(std::fwrite(text.data(), 1, text.size(), stream));
}

void eraseStatus() {
  if (statusShown.exchange(false)) put("\r\033[K", stderr);
}

}  // namespace

LogSink setLogSink(LogSink sink) {
  const std::scoped_lock lock(logger().mutex);
  return std::exchange(logger().sink, std::move(sink));
}

void printMessage(LogLevel level, std::string_view text, std::string_view prefix) noexcept {
  flockfile(stdout);
  eraseStatus();
  put(prefix, stdout);
  if (level == LogLevel::Note) put("Note: ", stdout);
  if (level == LogLevel::Warning) put("Warning: ", stdout);
  put(text, stdout);
  put("\n", stdout);
  static_cast<void>(std::fflush(stdout));
  funlockfile(stdout);
}

void logMessage(LogLevel level, std::string_view text) noexcept {
  try {
    const std::scoped_lock lock(logger().mutex);
    if (logger().sink) return logger().sink(level, text);
    printMessage(level, text);
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nowhere left to report it
  }
}

void showStatus(std::string_view text) noexcept {
  flockfile(stdout);
  eraseStatus();
  put(text, stderr);
  statusShown = !text.empty();
  funlockfile(stdout);
}

}  // namespace hitstream
