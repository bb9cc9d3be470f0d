#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace hitstream::job {

/// One line on standard error with how far a run has come, its rate and the time left. It is gone when the run is.
class ProgressBar {
 public:
  /// Whether standard error is a terminal that can redraw a line, with this process in its foreground.
  static bool wanted();

  /// A run ends after a number of events, or of seconds; with neither there is no estimate.
  ProgressBar(const char* title, std::optional<std::uint64_t> events, std::optional<double> seconds)
      : title_(title), events_(events), seconds_(seconds) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::uint64_t finished) const;

 private:
  const char* title_;
  std::optional<std::uint64_t> events_;
  std::optional<double> seconds_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace hitstream::job
