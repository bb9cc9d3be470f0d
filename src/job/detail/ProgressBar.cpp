#include "hitstream/job/detail/ProgressBar.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "hitstream/base/StatusLine.h"

namespace hitstream::job {
namespace {

constexpr std::size_t kBarWidth = 20;
constexpr std::size_t kUsualColumns = 80;

std::size_t terminalColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : kUsualColumns;
}

std::string clockText(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::ceil(std::min(seconds, 1e15)));
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

bool ProgressBar::wanted() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && std::string_view(terminal) == "dumb")) return false;
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

ProgressBar::~ProgressBar() { showStatus(""); }

void ProgressBar::show(std::uint64_t finished) const {
  const double elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  const auto done = static_cast<double>(finished);
  std::string text = fmt::format("{} events, {:.0f}/s", finished, done / elapsed);
  if (events_ || seconds_) {
    const double share =
        std::min(1.0, seconds_ ? elapsed / *seconds_ : done / std::max(1.0, static_cast<double>(*events_)));
    text = fmt::format("[{:<{}}] {:3.0f}% {}", std::string(static_cast<std::size_t>(share * kBarWidth), '#'), kBarWidth,
                       std::floor(100 * share), text);
    if (share > 0) text += fmt::format(", {} left", clockText(elapsed / share - elapsed));
  }
  // A line that wraps could not be erased.
  showStatus((title_ + text).substr(0, terminalColumns() - 1));
}

}  // namespace hitstream::job
