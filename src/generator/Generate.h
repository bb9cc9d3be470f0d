#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "hitstream/base/Coverage.h"
#include "hitstream/generator/BeamError.h"
#include "hitstream/generator/Gun.h"

namespace hitstream::generator {

inline constexpr unsigned kMaxPileup = 1000;
inline constexpr unsigned kMaxThreads = 1024;

struct GeneratorJob {
  std::filesystem::path out;
  /// A data directory whose detector to use in place of the nominal one.
  std::optional<std::filesystem::path> conditions;
  /// The name or page of a detector. With one, the events are a table of hits rather than raw data.
  std::optional<std::filesystem::path> detector;
  /// A uniform field in tesla, in place of the detector's.
  std::optional<double> field;
  std::optional<Gun> gun;
  // Faults, of which the conditions files that are written say nothing. The last two are for raw data.
  BeamError beamError;
  std::optional<std::filesystem::path> alignment;
  Coverage deadModules;
  std::uint64_t events = 100;
  double pileup = 50;
  std::uint64_t seed = 1;
  /// 0 stands for all cores.
  unsigned threads = 0;
  bool truth = true;
  bool overwrite = false;
  /// If set, it is given a directory that holds the events and conditions, and adds the expected counts to it.
  std::function<void(const std::filesystem::path&)> addExpectedCounts;
};

/// Writes the data directory `job.out`. Its files appear only once all are complete; they then replace every file of
/// an earlier data set there. Throws InputError.
void generate(const GeneratorJob& job);

}  // namespace hitstream::generator
