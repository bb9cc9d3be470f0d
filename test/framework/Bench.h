#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hitstream/framework/EventProcessor.h"
#include "support/Platforms.h"

namespace hitstream::test {

/// A condition. All its values are equal.
struct Weights {
  Span<const std::uint32_t> view() const { return viewOf(values); }

  std::vector<std::uint32_t> values;
};

/// What a test adds to the modules of a Bench.
struct Script {
  /// Runs first in every step. `place` is like "total.acquire".
  std::function<void(const std::string& place, Step& step)> atStep = [](const std::string&, Step&) {};
  /// Runs first in the source's other functions, by name, with the ordinal or 0.
  std::function<void(const std::string& function, std::uint64_t ordinal)> inSource = [](const std::string&,
                                                                                        std::uint64_t) {};
  /// If set, the source has no size, and this is its supply.
  std::function<Source::Supply()> supply{};
  std::optional<std::uint64_t> eventBytes{};
  /// Called by the thread of the module "writer", with the number of each event.
  std::function<void(std::uint64_t)> write = [](std::uint64_t) {};
};

/// What became of a job. The lists hold event numbers; those of the timed run only.
struct Outcome {
  /// What is amiss, a line each, unless the job has ended well and "collect" was told exactly once of each of the
  /// events 1 to `events`, with the right result.
  std::string flaws(std::uint64_t events) const;

  RunResult result;
  /// The message of what was thrown, and the whole text for the user.
  std::string error;
  std::string description;
  /// Standard output.
  std::string printed;
  /// Wrong results, broken rules of the driver, and leaks. It is to be empty even if the job fails.
  std::string damage;
  std::vector<std::uint64_t> collected;
  std::vector<std::uint64_t> rejected;
  std::vector<std::uint64_t> refused;
  std::vector<std::uint64_t> retired;
  /// Each call of Source::failed().
  std::vector<std::vector<std::uint64_t>> failed;
  /// Each call of the source's finish().
  std::vector<JobEnd> ends;
  /// Of the first slot's device memory, when the last event had ended.
  AllocatorStatistics memory;
};

/// A small job with known results, which takes two trips to the device for each event:
///
///   source    uploads 1 + n % 7 values, from n on, for the event with the number n
///   weights   provides Weights; a new version every `period` events, if that is set
///   repeat    makes n % 4 copies of each value, in a list whose room starts at `estimate`
///   total     weighs the copies on the device, and downloads the total
///   twice     uploads the total, and doubles it on the device
///   collect   downloads and checks the copies and the doubled total
///
/// The type "Filter" rejects multiples of 3. "Writer" has an OrderedSink with a `window`. "Echo" sends n % 3 times
/// `size` values to the device and back.
class Bench {
 public:
  Bench(Platform platform, unsigned threads, unsigned slots, AllocatorOptions allocator = {},
        SimulatorOptions simulation = {});

  /// Adds a device.
  void addSlots(Platform platform, unsigned slots, AllocatorOptions allocator = {});
  ModuleConfig& config(const std::string& label);
  void set(const std::string& label, const std::string& parameter, std::int64_t value);
  void insertBefore(const std::string& label, ModuleConfig module);

  /// Runs the job from its construction to the shutdown of its devices. Once only.
  Outcome run(std::uint64_t events);
  Outcome runWith(const std::function<RunResult(EventProcessor&)>& process);

  Simulator simulator;
  Registry registry;
  Job job;
  ProcessorOptions options;
  Script script;
};

/// The numbers from 1 to `last` that are `chosen`.
std::vector<std::uint64_t> numbersUpTo(std::uint64_t last, const std::function<bool(std::uint64_t)>& chosen = {});

/// How many copies the module "repeat" makes for an event.
inline std::uint64_t copiesOf(std::uint64_t number) { return (1 + number % 7) * (number % 4); }

/// Waits until `condition` holds, for a minute at most. Returns whether it does.
bool eventually(const std::function<bool()>& condition);

}  // namespace hitstream::test
