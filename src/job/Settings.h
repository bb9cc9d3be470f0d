#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/framework/EventProcessor.h"

namespace hitstream::job {

enum class BackendChoice : std::uint8_t { Auto, Cuda, Cpu };

/// A file, and whom a message names for it.
struct UsedFile {
  std::string user;
  FileUse use;
};

struct GpuShare {
  unsigned index = 0;
  unsigned count = 1;
};

/// Where a job runs, and what watches it. None of this decides results.
struct Settings {
  /// Auto takes the CPU only on a machine with no CUDA driver.
  BackendChoice backend = BackendChoice::Auto;
  /// Empty for all that are visible.
  std::vector<int> devices{};
  unsigned cpuStreams = 0;
  LaunchMode launchMode = LaunchMode::Graph;
  AllocatorOptions allocator{};
  double watchdogSeconds = 60;

  /// These log the tables of --timing, and that of the allocators.
  bool timing = false;
  bool stats = false;
  /// The files of writeReports(), if any, and the name that the JSON gives the caller.
  std::string json{};
  std::string trace{};
  std::string program{};
  /// What the caller reads or writes besides.
  std::vector<UsedFile> files{};

  /// See ProcessorOptions.
  const std::atomic<bool>* stop = nullptr;
  std::function<void(std::uint64_t)> progress{};
  Share share = Share::Whole;
  Rank rank{};
  /// Among the ranks of its machine that see the same GPUs.
  GpuShare gpuShare{};
  /// In place of `progress`, if standard error is a terminal.
  bool progressBar = false;
  /// Logs a line of JSON at this interval during the timed events; 0 for none.
  double statusSeconds = 0;
};

/// How long a run lasts. With neither limit it is one pass over the input.
struct Length {
  /// The input is repeated as needed.
  std::optional<std::uint64_t> events{};
  /// In whole passes.
  std::optional<std::uint64_t> minutes{};
  /// Before those, and not timed or written.
  std::uint64_t warmUpEvents = 0;
};

}  // namespace hitstream::job
