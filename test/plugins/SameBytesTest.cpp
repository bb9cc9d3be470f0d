// Full events give the same bytes, however and wherever they are run.

#include "hitstream/generator/EventGenerator.h"
#include "hitstream/generator/NominalDetector.h"
#include "hitstream/phase1/RawFile.h"
#include "plugins/support/Backends.h"
#include "plugins/support/Oracles.h"
#include "plugins/support/Targets.h"
#include "support/Places.h"

namespace hitstream::test {
namespace {

struct Sample {
  Detector detector;
  std::vector<RawBytes> events;
};

/// One event for each pile-up.
Sample generated(std::initializer_list<double> pileups) {
  const generator::EventGenerator simulator(generator::buildDetector(generator::nominalDescription()));
  Sample sample{simulator.conditions(), {}};
  for (const double pileup : pileups) {
    const std::uint64_t number = sample.events.size() + 1;
    sample.events.push_back(simulator.packer().pack(number, simulator.simulate(2, number, pileup).pixels));
  }
  return sample;
}

Sample stored(const std::filesystem::path& directory, std::size_t mostEvents) {
  Sample sample{Detector::read(directory), {}};
  const pixel::RawFile file(directory / pixel::kRawFileName);
  for (const pixel::RawEvent& event : file.events()) {
    if (sample.events.size() == mostEvents) break;
    sample.events.emplace_back(reinterpret_cast<const char*>(event.bytes().data()), event.bytes().size());
  }
  return sample;
}

std::vector<Outcome> run(const Sample& sample, const Execution& execution = {}, const Settings& settings = {}) {
  const Events events = sample.events;
  Chain chain(sample.detector, settings, execution, events);
  // A sequence of launches becomes a graph only when it recurs.
  for (int pass = 0; pass < (execution.backend == Backend::Cpu ? 0 : 3); ++pass) chain.warmUp(events);
  return chain.run(events).events;
}

std::vector<Execution> executions(Backend backend) {
  std::vector<Execution> list{{backend, 3, 3, 1, LaunchMode::Direct, {.caching = false}},
                              {backend, 1, 2, 2, LaunchMode::Graph, {.poison = true}},
                              {backend, 2, 1, 32, LaunchMode::Synchronous, {.caching = false, .poison = true}}};
  if (backend == Backend::Cpu) return list;
  for (const LaunchMode mode : {LaunchMode::Graph, LaunchMode::Direct}) {
    for (const unsigned batchSize : {1, 3, 16}) {
      list.push_back({backend, 1, 1, batchSize, mode});
      list.push_back({backend, 4, 8, batchSize, mode});
    }
  }
  return list;
}

/// Returns the outcomes on one CPU thread, which all the others are held against.
std::vector<Outcome> checkExecutions(Backend backend, const Sample& sample) {
  std::vector<Outcome> expected = run(sample);
  for (const Outcome& outcome : expected) REQUIRE_FALSE(outcome.vertices.empty());
  for (const Execution& execution : executions(backend)) {
    INFO(execution.threads << " threads, " << execution.streams << " streams, batches of " << execution.batchSize
                           << ", launch mode " << static_cast<int>(execution.mode));
    CHECK(difference(run(sample, execution), expected) == "");
  }
  return expected;
}

void checkTargets(const Sample& sample, const Settings& settings = {}) {
  const std::vector<Outcome> expected = run(sample, {}, settings);
  REQUIRE_FALSE(expected.front().vertices.empty());
  checkEveryTarget(sample.detector, sample.events, settings, expected);
}

void checkOracles(const Sample& sample, const Outcome& first) {
  CHECK(difference(first, expectedOutcome(sample.detector, sample.events.front(), first)) == "");
}

std::vector<Settings> otherAlgorithms() {
  return {{.tracks = {{"fitHits", 5}, {"minHits", 4}}, .vertices = {{"method", std::string("dbscan")}}},
          {.tracks = {{"fit", std::string("riemann")}, {"lateFishbone", true}, {"earlyFishbone", false}},
           .vertices = {{"method", std::string("iterative")}}},
          {.tracks = {{"gapTest", true}, {"idealConditions", false}, {"fit", std::string("riemann")}, {"fitHits", 5}}}};
}

}  // namespace

BACKEND_TEST("events with pile-up 50 give the same bytes however they are run") {
  const Sample sample = generated({50, 50, 20, 50, 50});
  checkOracles(sample, checkExecutions(backend, sample).front());
}

BACKEND_TEST("events with pile-up 200 give the same bytes however they are run") {
  const Sample sample = backend == Backend::Cpu ? generated({200, 5}) : generated({200, 5, 200, 200, 50, 300});
  CHECK(checkExecutions(backend, sample).front().vertices.size() > 50);
}

BACKEND_TEST("the shared data give the same bytes however they are run") {
  for (const char* name : {"real", "ttbar-pu50"}) {
    INFO(name);
    const auto directory = sharedData(name);
    if (!directory) continue;
    const Sample sample = stored(*directory, backend == Backend::Cpu ? 3 : 50);
    checkOracles(sample, checkExecutions(backend, sample).front());
  }
}

BACKEND_TEST("the other algorithms give the same bytes in batches") {
  const Sample sample = backend == Backend::Cpu ? generated({50, 20}) : generated({50, 200, 50, 20, 50});
  for (const Settings& settings : otherAlgorithms()) {
    const std::vector<Outcome> expected = run(sample, {}, settings);
    REQUIRE_FALSE(expected.front().vertices.empty());
    CHECK(difference(run(sample, {backend, 2, 2, 2}, settings), expected) == "");
  }
}

TEST_CASE("generated events give the same bytes with every SIMD target") {
  Sample sample = generated({50, 200});
  checkTargets(sample);
  sample.events.pop_back();
  checkTargets(sample, otherAlgorithms().front());
}

TEST_CASE("the shared data give the same bytes with every SIMD target") {
  for (const char* name : {"real", "ttbar-pu50"}) {
    INFO(name);
    if (const auto directory = sharedData(name)) checkTargets(stored(*directory, 3));
  }
}

}  // namespace hitstream::test
