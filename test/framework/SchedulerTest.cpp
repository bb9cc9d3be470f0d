// How a sound job runs: order, concurrency, batches, graphs, redone, refused and rejected events.

#include <algorithm>
#include <mutex>
#include <thread>

#include "framework/Bench.h"
#include "framework/Kernels.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

using namespace std::chrono_literals;
constexpr std::uint64_t kEvents = 45;

void launchSomething(Step& step, Blocks blocks) {
  step.launch(blocks, AddTwice{step.zeroed<std::uint64_t>(1), step.zeroed<std::uint64_t>(1)});
}

TEST_ON_EACH_PLATFORM("Any number of threads and slots and any batch size give each event its result", anyShape) {
  const unsigned threads = GENERATE(1U, 3U);
  const unsigned slots = GENERATE(1U, 2U, 7U);
  const unsigned batchSize = GENERATE(1U, 4U);
  CAPTURE(platform, threads, slots, batchSize);
  Bench bench(platform, threads, slots, {}, {.seed = threads + slots * batchSize});
  bench.options.batchSize = batchSize;
  const Outcome outcome = bench.run(kEvents);
  CHECK(outcome.flaws(kEvents) == "");
  CHECK(outcome.collected.size() == kEvents);
  CHECK(outcome.result.tally.redone == 0);
}

TEST_CASE("With N threads N steps run at once and no more") {
  const Platform platform = GENERATE(Platform::Cpu, Platform::Simulated);
  const unsigned threads = GENERATE(1U, 2U, 4U);
  Bench bench(platform, threads, 8);
  std::mutex mutex;
  unsigned running = 0;
  std::atomic<unsigned> most{0};
  bench.script.atStep = [&](const std::string& place, Step&) {
    std::unique_lock lock(mutex);
    most = std::max<unsigned>(most, ++running);
    lock.unlock();
    eventually([&] { return most >= threads; });
    if (place == "source.produce") std::this_thread::sleep_for(2ms);
    lock.lock();
    --running;
  };
  CHECK(bench.run(24).flaws(24) == "");
  CHECK(most == threads);
}

TEST_CASE("Modules run in the order of their inputs and not of the job") {
  Bench bench(GENERATE(Platform::Cpu, Platform::Simulated), 1, 1);
  std::ranges::reverse(bench.job);
  std::string steps;
  bench.script.atStep = [&](const std::string& place, Step&) { steps += place + ' '; };
  CHECK(bench.run(1).flaws(1) == "");
  CHECK(steps ==
        "source.produce repeat.produce total.acquire total.produce twice.produce collect.acquire collect.produce ");
}

TEST_CASE("An observer can provide a condition") {
  Bench bench(Platform::Simulated, 2, 2);
  bench.config("weights").type = "ObservingWeightTable";
  CHECK(bench.run(5).flaws(5) == "");
}

TEST_ON_EACH_PLATFORM("An event that runs out of room is redone and observed once", redo) {
  Bench bench(platform, 2, 3, {.poison = GENERATE(false, true)});
  bench.options.batchSize = GENERATE(1U, 4U);
  bench.set("repeat", "estimate", 5);
  const Outcome outcome = bench.run(kEvents);
  CHECK(outcome.flaws(kEvents) == "");
  CHECK(outcome.collected.size() == kEvents);
  CHECK(outcome.result.tally.redone == numbersUpTo(kEvents, [](auto n) { return copiesOf(n) > 5; }).size());
}

TEST_ON_EACH_PLATFORM("An event beyond a limit is refused and the rest of its batch is untouched", beyondLimit) {
  Bench bench(platform, 2, 3);
  bench.options.batchSize = GENERATE(1U, 4U);
  bench.set("repeat", "estimate", 2);
  bench.set("repeat", "maxCopies", 12);
  const Outcome outcome = bench.run(kEvents);
  CHECK(outcome.flaws(kEvents) == "");
  CHECK(outcome.refused == numbersUpTo(kEvents, [](auto n) { return copiesOf(n) > 12; }));
  CHECK(outcome.result.tally.refused == outcome.refused.size());
  CHECK_THAT(outcome.printed, says("Event 6 is refused by module 'repeat': it has more than 12 copies"));
}

TEST_CASE("Any step but an observer's last can refuse an event") {
  Bench bench(GENERATE(Platform::Cpu, Platform::Simulated), 2, 2);
  const std::string where =
      GENERATE("source.produce", "total.acquire", "total.produce", "twice.produce", "collect.acquire");
  CAPTURE(where);
  bench.options.batchSize = 3;
  bench.set("repeat", "estimate", 5);
  const auto unwanted = [](std::uint64_t number) { return number % 5 == 0 || number <= 3; };
  bench.script.atStep = [&](const std::string& place, Step& step) {
    if (place == where && unwanted(step.event().number)) throw EventRefused("it is unwanted");
  };
  const Outcome outcome = bench.run(20);
  CHECK(outcome.flaws(20) == "");
  CHECK(outcome.refused == numbersUpTo(20, unwanted));
}

TEST_ON_EACH_PLATFORM("A filter hides an event from later modules and is counted", filter) {
  Bench bench(platform, 2, 3);
  bench.options.batchSize = GENERATE(1U, 4U);
  bench.set("repeat", "estimate", 5);
  bench.insertBefore("twice", {"Filter", "filter"});
  bench.job.push_back({"Writer", "writer"});
  std::atomic<unsigned> strays{0};
  bench.script.atStep = [&](const std::string& place, Step& step) {
    const bool later = place == "twice.produce" || place == "collect.acquire";
    if (later && step.event().number % 3 == 0) ++strays;
  };
  std::vector<std::uint64_t> written;
  bench.script.write = [&](std::uint64_t number) { written.push_back(number); };

  const Outcome outcome = bench.run(kEvents);
  REQUIRE(outcome.flaws(kEvents) == "");
  CHECK(strays == 0);
  CHECK(outcome.rejected == numbersUpTo(kEvents, [](auto n) { return n % 3 == 0; }));
  CHECK(written == outcome.collected);
  constexpr std::size_t kFilterPlace = 4;
  CHECK(outcome.result.tally.passed[kFilterPlace] == 30);
  CHECK(outcome.result.tally.rejected[kFilterPlace] == 15);
}

TEST_CASE("An observer before a filter sees the events that it rejects") {
  Bench bench(GENERATE(Platform::Cpu, Platform::Simulated), 2, 2);
  bench.job.push_back({"Filter", "filter"});
  const Outcome outcome = bench.run(12);
  CHECK(outcome.flaws(12) == "");
  CHECK(outcome.collected.size() == 12);
}

TEST_ON_EACH_PLATFORM("The events of a batch may ask for different launches in every launch mode", diverging) {
  Bench bench(platform, 2, 2);
  bench.options.batchSize = 6;
  bench.options.launch.mode = GENERATE(LaunchMode::Graph, LaunchMode::Direct, LaunchMode::Synchronous);
  bench.script.atStep = [](const std::string& place, Step& step) {
    const auto kind = static_cast<std::uint32_t>(step.event().number % 3);
    if (kind != 0 && (place == "repeat.produce" || place == "twice.produce")) launchSomething(step, Blocks{kind});
  };
  CHECK(bench.run(kEvents).flaws(kEvents) == "");
}

TEST_ON_EACH_PLATFORM("Large and empty downloads arrive whole beside events that are redone or refused", large) {
  Bench bench(platform, 2, 3, {.caching = GENERATE(true, false)});
  const unsigned batchSize = bench.options.batchSize = GENERATE(1U, 4U);
  bench.job.push_back({"Echo", "echo"});
  bench.set("repeat", "estimate", 5);
  bench.set("repeat", "maxCopies", 12);
  CHECK(bench.run(14).flaws(14) == "");
  if (platform == Platform::Simulated && batchSize > 1) CHECK(bench.simulator.calls(DriverCall::Download) != 0);
}

TEST_CASE("A batch shares each launch and copy") {
  Bench bench(Platform::Simulated, 1, 1);
  bench.options.batchSize = 8;
  bench.options.launch.mode = LaunchMode::Direct;
  CHECK(bench.run(20).flaws(20) == "");
  // Three batches; Repeat, Weigh and Deliver, then AddTwice and Deliver; and one upload of the weights.
  CHECK(bench.simulator.calls(DriverCall::Launch) == 3 * 5);
  CHECK(bench.simulator.calls(DriverCall::Upload) == 3 * 2 + 1);
}

TEST_CASE("After the warm-up a trip to the device costs one copy and one graph") {
  Bench bench(Platform::Simulated, 1, 1);
  const Simulator& simulator = bench.simulator;
  // How often the poller asks after the device's health depends on the clock.
  const auto count = [&] {
    return std::array{simulator.calls() - simulator.calls(DriverCall::Idle), simulator.calls(DriverCall::Upload),
                      simulator.calls(DriverCall::LaunchGraph)};
  };
  auto before = count();
  auto after = before;
  const Outcome outcome = bench.runWith([&](EventProcessor& processor) {
    processor.run({.events = 3, .warmUp = true});
    before = count();
    RunResult result = processor.run({kEvents});
    after = count();
    return result;
  });
  CHECK(outcome.flaws(kEvents) == "");
  CHECK(after[0] - before[0] == 4 * kEvents);
  CHECK(after[1] - before[1] == 2 * kEvents);
  CHECK(after[2] - before[2] == 2 * kEvents);
}

TEST_ON_EACH_PLATFORM("After the warm-up no event allocates from the driver", noAllocation) {
  Bench bench(platform, 1, 1);
  // Several chunks, and a buffer that is larger than one.
  bench.script.atStep = [](const std::string& place, Step& step) {
    if (place != "repeat.produce") return;
    for (const std::uint32_t mebibytes : {3, 3, 9}) step.allocate<std::byte>(mebibytes << 20);
  };
  const auto count = [&] {
    const Device& device = *bench.options.slots[0];
    return device.allocator(Memory::Device).statistics().driverAllocations +
           device.allocator(Memory::Pinned).statistics().driverAllocations;
  };
  std::uint64_t warm = 0;
  std::uint64_t last = 0;
  const Outcome outcome = bench.runWith([&](EventProcessor& processor) {
    processor.run({.events = 2, .warmUp = true});
    warm = count();
    RunResult result = processor.run({kEvents});
    last = count();
    return result;
  });
  CHECK(outcome.flaws(kEvents) == "");
  CHECK(warm >= 3);
  CHECK(last == warm);
}

TEST_CASE("More different sequences of launches than are remembered leave no graph behind") {
  Bench bench(Platform::Simulated, 1, 1);
  bench.script.atStep = [](const std::string& place, Step& step) {
    if (place == "repeat.produce")
      launchSomething(step, Blocks{1 + static_cast<std::uint32_t>(step.event().number / 2)});
  };
  CHECK(bench.run(kEvents).flaws(kEvents) == "");
  CHECK(bench.simulator.calls(DriverCall::CreateGraph) > 16);
}

TEST_ON_EACH_PLATFORM("A call on the native stream comes in order with the launches", nativeStream) {
  Bench bench(platform, 2, 2);
  bench.options.batchSize = GENERATE(1U, 3U);
  Driver& driver = bench.options.slots[0]->driver();
  using Sum = Span<std::uint64_t>;
  const Queue queue = bench.options.slots[0]->makeQueue();
  const Buffer results = bench.options.slots[0]->allocator(Memory::Pinned).allocate(16 * 13, queue);
  auto* sums = reinterpret_cast<std::uint64_t*>(results.data());
  std::fill_n(sums, 2 * 13, 0);
  bench.script.atStep = [&](const std::string& place, Step& step) {
    if (place != "twice.produce") return;
    const auto value = step.upload<std::uint64_t>(1);
    value.host[0] = 0x0105;
    step.launch(Blocks{}, AddTwice{value.device, Sum(sums + 2 * step.event().number, 1)});
    step.withNativeStream([&driver, target = value.device.data()](void* stream) {
      driver.fill(static_cast<DriverStream*>(stream), target, std::byte{0x07}, 1);
    });
    step.launch(Blocks{}, AddTwice{value.device, Sum(sums + 2 * step.event().number + 1, 1)});
  };
  const Outcome outcome = bench.run(12);
  CHECK(outcome.description == "");
  CHECK(outcome.collected == numbersUpTo(12));
  for (std::size_t number = 1; number <= 12; ++number) {
    CHECK(sums[2 * number] == 2 * 0x0105);
    CHECK(sums[2 * number + 1] == 2 * 0x0107);
  }
  CHECK(bench.simulator.violations() == "");
}

TEST_ON_EACH_PLATFORM("Monitors hear of every event and step and kernel", monitors) {
  struct Counter : Monitor {
    void eventsBegan(unsigned /*slot*/, std::span<const EventId> events) override { began += events.size(); }
    void eventsEnded(unsigned /*slot*/, std::span<const EventId> events) override { ended += events.size(); }
    void stepBegan(const StepInfo& /*step*/) override { ++steps; }
    void stepEnded(const StepInfo& /*step*/) override { ++steps; }
    void suspended(unsigned /*slot*/) override { ++trips; }
    void resumed(unsigned /*slot*/) override { ++trips; }
    void kernelRan(unsigned /*slot*/, const KernelTime& time) override {
      if (std::string(time.kernel->name) == "Weigh" && time.seconds >= 0) weighed += time.events;
    }
    std::atomic<std::uint64_t> began{0}, ended{0}, steps{0}, trips{0}, weighed{0};
  } counter;
  Bench bench(platform, 2, 3);
  bench.options.batchSize = 2;
  bench.options.launch.timed = true;
  bench.options.monitors = {&counter};
  CHECK(bench.run(12).flaws(12) == "");
  CHECK(counter.began == 12);
  CHECK(counter.ended == 12);
  CHECK(counter.steps == 12 * 7 * 2);
  CHECK(counter.trips == (platform == Platform::Cpu ? 0 : 6 * 2 * 2));
  CHECK(counter.weighed == 12);
}

TEST_CASE("A run is one pass over the input unless it is timed and then it is whole passes") {
  Bench bench(GENERATE(Platform::Cpu, Platform::Simulated), 2, 3);
  bench.options.batchSize = GENERATE(1U, 4U);
  bench.set("source", "pass", 7);
  const auto time = GENERATE(as<std::optional<std::chrono::duration<double>>>{}, std::nullopt, 0s, 30ms);
  const Outcome outcome = bench.runWith([&](EventProcessor& processor) { return processor.run({.time = time}); });
  const std::uint64_t events = outcome.result.tally.events;
  CHECK(outcome.flaws(events) == "");
  if (time > 0s) {
    CHECK(events % 7 == 0);
    CHECK(outcome.result.seconds >= time->count());
  } else {
    CHECK(events == 7);
  }
}

TEST_CASE("An empty input gives a run of no events") {
  Bench bench(Platform::Simulated, 2, 2);
  bench.set("source", "pass", 0);
  CHECK(bench.run(5).flaws(0) == "");
}

TEST_CASE("Events start as a slow source supplies them") {
  Bench bench(GENERATE(Platform::Cpu, Platform::Simulated), 2, 3);
  bench.options.batchSize = 4;
  std::atomic<std::uint64_t> supplied{0};
  std::atomic<unsigned> early{0};
  bench.script.supply = [&] {
    const std::uint64_t ready = supplied;
    return Source::Supply{ready, ready == 9};
  };
  bench.script.atStep = [&](const std::string&, Step& step) { early += step.event().number > supplied ? 1 : 0; };
  bench.options.progress = [&](std::uint64_t finished) { supplied = std::min<std::uint64_t>(9, finished + 3); };
  CHECK(bench.runWith([](EventProcessor& processor) { return processor.run(); }).flaws(9) == "");
  CHECK(early == 0);
}

TEST_CASE("A slow ordered output holds new events back and gets all in order") {
  Bench bench(GENERATE(Platform::Cpu, Platform::Simulated), 3, 6);
  const unsigned batchSize = bench.options.batchSize = GENERATE(1U, 3U);
  constexpr std::uint64_t kWindow = 4;
  bench.job.push_back({"Writer", "writer"});
  bench.set("writer", "window", kWindow);
  std::vector<std::uint64_t> written;
  std::atomic<std::uint64_t> writtenCount{0};
  std::atomic<unsigned> beyondWindow{0};
  bench.script.write = [&](std::uint64_t number) {
    std::this_thread::sleep_for(500us);
    written.push_back(number);
    ++writtenCount;
  };
  bench.script.atStep = [&](const std::string&, Step& step) {
    if (step.event().ordinal >= writtenCount + kWindow + batchSize - 1) ++beyondWindow;
  };
  CHECK(bench.run(kEvents).flaws(kEvents) == "");
  CHECK(written == numbersUpTo(kEvents));
  CHECK(beyondWindow == 0);
}

TEST_CASE("Several devices and CPU slots share a job") {
  Bench bench(Platform::Simulated, 7, 2, {.caching = GENERATE(true, false)}, {.seed = GENERATE(1U, 2U, 3U)});
  bench.addSlots(Platform::Simulated, 2);
  bench.addSlots(Platform::Simulated, 1);
  bench.addSlots(Platform::Cpu, 2);
  bench.set("weights", "period", 7);
  bench.set("repeat", "estimate", 5);
  // No slot gets a second event until each has had one.
  struct Starts : Monitor {
    void eventsBegan(unsigned slot, std::span<const EventId> /*events*/) override { slots |= 1U << slot; }
    bool all() const { return slots == 0x7f; }
    std::atomic<unsigned> slots{0};
  } starts;
  bench.options.monitors = {&starts};
  bench.script.atStep = [&](const std::string&, Step&) { eventually([&] { return starts.all(); }); };
  CHECK(bench.run(100).flaws(100) == "");
  CHECK(starts.all());
}

}  // namespace
}  // namespace hitstream::test
