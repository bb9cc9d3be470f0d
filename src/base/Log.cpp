#include "hitstream/base/Log.h"

#include <atomic>
#include <cstdio>

#include "hitstream/base/LogVoice.h"
#include "hitstream/base/StatusLine.h"

namespace hitstream {
namespace {

std::atomic<bool> statusShown{false};
std::atomic<bool> linesMuted{false};

/// Guarded by the lock of standard output.
std::string& linePrefix() {
  static std::string prefix;
  return prefix;
}

// There is nowhere left to report a failure to write a report.
void put(std::string_view text, std::FILE* stream) {
  if (!text.empty()) static_cast<void>(std::fwrite(text.data(), 1, text.size(), stream));
}

void eraseStatus() {
  if (statusShown.exchange(false)) put("\r\033[K", stderr);
}

}  // namespace

void printLine(std::string_view text) noexcept {
  if (linesMuted) return;
  flockfile(stdout);
  eraseStatus();
  put(linePrefix(), stdout);
  put(text, stdout);
  put("\n", stdout);
  static_cast<void>(std::fflush(stdout));
  funlockfile(stdout);
}

void muteLines(bool muted) noexcept { linesMuted = muted; }

void prefixLines(std::string prefix) {
  flockfile(stdout);
  linePrefix() = std::move(prefix);
  funlockfile(stdout);
}

void showStatus(std::string_view text) noexcept {
  flockfile(stdout);
  eraseStatus();
  put(text, stderr);
  statusShown = !text.empty();
  funlockfile(stdout);
}

}  // namespace hitstream
