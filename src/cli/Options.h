#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hitstream/job/Description.h"
#include "hitstream/job/Settings.h"
#include "hitstream/ranges/RangedJob.h"

namespace hitstream {

enum class Program : std::uint8_t { Cuda, Serial };

inline const char* nameOf(Program program) { return program == Program::Cuda ? "cuda" : "serial"; }

/// The flags that become edits of the job. An empty string means "not asked for".
struct Flags {
  std::vector<std::string> input;
  bool preload = false;
  bool follow = false;
  std::optional<std::uint64_t> preloadLimit;
  std::string events;
  std::optional<std::uint64_t> skipEvents;
  std::string shard;
  /// --maxEvents as it was given. With --shard it is the length of all shards together.
  std::optional<std::uint64_t> jobEvents;
  std::vector<std::string> hits;
  std::string detector;
  std::string saveFailed;

  bool transfer = false;
  bool validation = false;
  bool histogram = false;
  bool empty = false;
  bool stats = false;
  std::string csv;
  std::string writeBeamSpot;
  std::string writeExpected;
  std::string output;
  std::set<std::string> keep;
  bool overwrite = false;
  std::string tracks;
  std::optional<std::uint64_t> eventsPerFile;
  double secondsPerFile = 0;
  std::string skim;
};

/// The command line of cuda and serial.
struct Options {
  Program program = Program::Cuda;
  /// The job files, with the flags that override them.
  job::Description job;
  job::Settings settings;
  job::Length length;
  RangeOptions ranges;
  bool dumpConfig = false;
  Flags flags;
};

/// Returns nothing if it has answered --help or --version. Throws InputError.
std::optional<Options> parseOptions(Program program, int argc, const char* const* argv);

}  // namespace hitstream
