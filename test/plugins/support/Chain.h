#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hitstream/base/Parameters.h"
#include "hitstream/device/detail/CachingAllocator.h"
#include "hitstream/device/detail/Launcher.h"
#include "hitstream/generator/Conditions.h"
#include "plugins/support/Outcome.h"

namespace hitstream::test {

using Detector = generator::Conditions;

/// One event in the form of raw.bin.
using RawBytes = std::string;
/// Ordered by module.
using HitList = std::vector<Hit>;
using TrackList = std::vector<Track>;
/// What the events are made of decides the stage at which they enter.
using Events = std::variant<std::vector<RawBytes>, std::vector<HitList>, std::vector<TrackList>>;

/// The parameters of RawToCluster, TrackFinder and the vertex finder.
struct Settings {
  Parameters clusters{};
  Parameters tracks{};
  Parameters vertices{};
  /// Those of a TrackSelector after the TrackFinder, if there is to be one.
  std::optional<Parameters> selection{};
  const char* vertexFinder = "VertexFinder";
};

/// What must not change a result.
struct Execution {
  Backend backend = Backend::Cpu;
  unsigned threads = 1;
  unsigned streams = 1;
  unsigned batchSize = 1;
  LaunchMode mode = LaunchMode::Graph;
  AllocatorOptions allocator{};
  /// A directory with another build of the four stages' plugins, if not empty.
  std::filesystem::path plugins{};
};

struct Results {
  std::vector<Outcome> events{};
  /// Attempts that were repeated with more room.
  std::uint64_t redone = 0;
};

/// The standard plugins in an EventProcessor, between a source and observers that work on memory.
class Chain {
 public:
  /// `kind` only says at which stage the events will enter.
  Chain(const Detector& detector, const Settings& settings, const Execution& execution, const Events& kind);
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  ~Chain();

  /// Can be called any number of times before run().
  Results warmUp(const Events& events);
  /// Ends the job.
  Results run(const Events& events);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hitstream::test
