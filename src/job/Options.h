#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hitstream/device/detail/CachingAllocator.h"
#include "hitstream/device/detail/Launcher.h"
#include "hitstream/job/JobFile.h"
#include "hitstream/job/RangeOptions.h"

namespace hitstream {

enum class Program : std::uint8_t { Cuda, Serial };

inline const char* nameOf(Program program) { return program == Program::Cuda ? "cuda" : "serial"; }

enum class BackendChoice : std::uint8_t { Auto, Cuda, Cpu };

/// The command line of cuda and serial, with defaults filled in. An empty string means "not asked for".
struct Options {
  Program program = Program::Cuda;

  /// The job files, with the flags that override them.
  JobFile job;
  bool dumpConfig = false;

  unsigned threads = 1;
  unsigned streams = 0;
  unsigned eventsPerLaunch = 1;
  BackendChoice backend = BackendChoice::Auto;
  /// Empty for all that are visible.
  std::vector<int> devices;
  unsigned cpuStreams = 0;
  RangeOptions ranges;

  std::string data;
  /// For a job that names no data directory.
  std::string defaultData;
  std::vector<std::string> input;
  bool preload = false;
  std::optional<std::uint64_t> preloadLimit;
  std::optional<std::uint64_t> skipEvents;
  std::string shard;
  /// --maxEvents as it was given. With --shard it is the length of all shards together, and maxEvents is empty.
  std::optional<std::uint64_t> jobEvents;
  std::uint64_t warmupEvents = 0;
  std::optional<std::uint64_t> maxEvents;
  std::optional<std::uint64_t> runForMinutes;
  std::string events;
  std::string hits;

  bool transfer = false;
  bool validation = false;
  bool histogram = false;
  bool empty = false;
  std::string csv;
  std::string writeExpected;
  std::string output;
  /// Of hits, clusters, digis and errors.
  std::set<std::string> keep;
  bool overwrite = false;

  bool timing = false;
  bool stats = false;
  std::string json;
  std::string trace;

  LaunchMode launchMode = LaunchMode::Graph;
  AllocatorOptions allocator;
  double watchdogSeconds = 60;
  std::string saveFailed;
};

/// Returns nothing if it has answered --help or --version. Throws InputError.
std::optional<Options> parseOptions(Program program, int argc, const char* const* argv);

}  // namespace hitstream
