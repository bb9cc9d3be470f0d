// What happens when a job cannot go on: exceptions, failed driver calls, faults, too little memory, a stop, a stall.

#include <algorithm>
#include <stdexcept>

#include "framework/Bench.h"
#include "framework/Kernels.h"
#include "hitstream/framework/state/OrderedSink.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

using namespace std::chrono_literals;
constexpr std::uint64_t kEndless = 1000000000;
constexpr std::size_t kMebibyte = std::size_t{1} << 20;
constexpr const char* kLateFault = "surfaces in some later call";

struct Insatiable {
  static constexpr const char* kName = "Insatiable";

  Room room;

  void onHost(const KernelContext& context) const { context.overflow(room, 0); }
};

bool contains(const std::vector<std::uint64_t>& numbers, std::uint64_t number) {
  return std::ranges::find(numbers, number) != numbers.end();
}

/// The job has failed in good order: without damage, and with the source told once of events that it still has.
void checkDrained(const Outcome& outcome) {
  CHECK(outcome.damage == "");
  CHECK(outcome.ends.empty());
  REQUIRE(outcome.failed.size() == 1);
  CHECK(std::ranges::is_sorted(outcome.failed[0]));
  CHECK(std::ranges::none_of(outcome.failed[0], [&](auto number) { return contains(outcome.retired, number); }));
}

void actAt(Bench& bench, const std::string& where, std::uint64_t number, const std::function<void(Step&)>& action) {
  bench.script.atStep = [=](const std::string& place, Step& step) {
    if (place == where && step.event().number == number) action(step);
  };
}

TEST_ON_EACH_PLATFORM("An exception in any step ends the job and names the event and module", anyStep) {
  const std::string where = GENERATE("source.produce", "repeat.produce", "total.acquire", "total.produce",
                                     "filter.produce", "twice.produce", "collect.acquire", "collect.produce");
  CAPTURE(platform, where);
  Bench bench(platform, 2, 4);
  bench.options.batchSize = 2;
  bench.insertBefore("twice", {"Filter", "filter"});
  bench.job.push_back({"Writer", "writer"});
  actAt(bench, where, 14, [](Step&) { throw std::runtime_error("broken"); });
  const Outcome outcome = bench.run(kEndless);
  CHECK(outcome.error == "event 14, module '" + where.substr(0, where.find('.')) + "': broken");
  CHECK_THAT(outcome.description, says("Stack trace:\n 0# "));
  CHECK(outcome.printed == "");
  checkDrained(outcome);
  CHECK(contains(outcome.failed[0], 14));
}

TEST_CASE("A module that breaks the rules is named") {
  Bench bench(GENERATE(Platform::Cpu, Platform::Simulated), 1, 2);
  std::string expected;
  SECTION("a download in produce") {
    actAt(bench, "twice.produce", 3, [](Step& step) { step.download(step.zeroed<int>(1)); });
    expected = "event 3, module 'twice': a download must be asked for in acquire()";
  }
  SECTION("a refusal of an event that is final") {
    actAt(bench, "collect.produce", 3, [](Step&) { throw EventRefused("no"); });
    expected = "event 3, module 'collect': an observer's produce() is too late to refuse";
  }
  SECTION("an exception that is not one") {
    actAt(bench, "twice.produce", 3, [](Step&) { throw 42; });
    expected = "event 3, module 'twice': an exception of unknown type";
  }
  SECTION("an overflow that asks for nothing") {
    actAt(bench, "twice.produce", 3, [](Step& step) { step.launch(Blocks{}, Insatiable{}); });
    expected = "event 3: a kernel ran out of room, but asked for none";
  }
  const Outcome outcome = bench.run(kEndless);
  CHECK_THAT(outcome.error, says(expected));
  checkDrained(outcome);
}

TEST_CASE("An exception in any function of the source ends the job") {
  const std::string where = GENERATE("identify", "admits", "retire");
  CAPTURE(where);
  Bench bench(GENERATE(Platform::Cpu, Platform::Simulated), 2, 3);
  bench.options.batchSize = 3;
  bench.job.push_back({"Writer", "writer"});
  bench.script.inSource = [&](const std::string& function, std::uint64_t ordinal) {
    if (function == where && ordinal >= 10) throw Error("broken");
    // This must not hide the first cause.
    if (function == "failed") throw Error("the disk is full");
  };
  const Outcome outcome = bench.run(kEndless);
  CHECK_THAT(outcome.error, says(where == "admits" ? "broken" : "module 'source': broken"));
  CHECK(outcome.printed == "The events in flight could not be saved: the disk is full\n");
  checkDrained(outcome);
}

TEST_CASE("An exception in begin or finish names the module") {
  const std::string where = GENERATE("begin", "finish");
  Bench bench(Platform::Simulated, 2, 3);
  bench.script.inSource = [&](const std::string& function, std::uint64_t) {
    if (function == where) throw Error("broken");
  };
  const Outcome outcome = bench.run(5);
  CHECK(outcome.error == "module 'source': broken");
  CHECK(outcome.damage == "");
}

TEST_CASE("An exception at any call of a monitor or of the progress function ends the job") {
  struct Saboteur : Monitor {
    void count() {
      if (spared-- == 0) throw Error("broken");
    }
    void eventsBegan(unsigned /*slot*/, std::span<const EventId> /*events*/) override { count(); }
    void eventsEnded(unsigned /*slot*/, std::span<const EventId> /*events*/) override { count(); }
    void stepBegan(const StepInfo& /*step*/) override { count(); }
    void stepEnded(const StepInfo& /*step*/) override { count(); }
    void suspended(unsigned /*slot*/) override { count(); }
    void resumed(unsigned /*slot*/) override { count(); }
    std::atomic<int> spared{0};
  } saboteur;
  static constexpr int kCallsOfAnEvent = 20;
  saboteur.spared = GENERATE(range(-1, kCallsOfAnEvent));
  Bench bench(Platform::Simulated, 1, 1);
  bench.options.monitors = {&saboteur};
  if (saboteur.spared < 0) bench.options.progress = [](std::uint64_t) { throw Error("broken"); };
  const Outcome outcome = bench.run(kEndless);
  CHECK(outcome.error == "broken");
  checkDrained(outcome);
}

TEST_CASE("A failed write of an ordered output ends the job") {
  Bench bench(Platform::Simulated, 2, 3);
  bench.job.push_back({"Writer", "writer"});
  bench.script.write = [](std::uint64_t number) {
    if (number == 5) throw InputError("the disk is full");
  };
  const Outcome outcome = bench.run(GENERATE(std::uint64_t{5}, kEndless));
  CHECK_THAT(outcome.error, says("the disk is full"));
  CHECK(outcome.damage == "");
}

TEST_CASE("An ordered output does not drop events behind a gap silently") {
  OrderedSink<int> sink(4, [](int&) {});
  sink.submit(0, 0);
  sink.submit(2, 2);
  CHECK_THROWS_WITH(sink.finish(), says("1 events are not written, since that with the ordinal 1 never came"));
}

TEST_CASE("A failure at any driver call gives one error and no hang or leak") {
  const auto failure = GENERATE(Simulator::Failure::Once, Simulator::Failure::Fault);
  // Two slots with graphs; direct allocation with synchronous launches; a timed batch with a large download.
  const int variant = GENERATE(0, 1, 2);
  std::uint64_t spared = 0;
  for (;; ++spared) {
    CAPTURE(failure, variant, spared);
    Bench bench(Platform::Simulated, 2, variant == 0 ? 2 : 1, {.caching = variant != 1}, {.seed = spared});
    bench.options.launch = {variant == 1 ? LaunchMode::Synchronous : LaunchMode::Graph, variant == 2};
    bench.set("weights", "period", 2);
    bench.set("repeat", "estimate", 6);
    if (variant == 2) {
      bench.options.batchSize = 2;
      bench.job.push_back({"Echo", "echo", {{"size", std::int64_t{10000}}}});
    }
    const std::uint64_t events = variant == 0 ? 6 : variant;
    bench.simulator.failCall(spared, failure);
    const Outcome outcome = bench.run(events);
    if (bench.simulator.failurePending()) {
      CHECK(outcome.flaws(events) == "");
      break;
    }
    REQUIRE_THAT(outcome.error, says("failed on demand"));
    REQUIRE(outcome.error.find("on demand") == outcome.error.rfind("on demand"));
    REQUIRE(outcome.printed == "");
    REQUIRE(outcome.damage == "");
    REQUIRE(outcome.failed.size() <= 1);
  }
  CHECK(spared > 40);
}

TEST_CASE("A failed driver call is named with its event and modules and a stack trace") {
  Bench bench(Platform::Simulated, 1, 1);
  bench.options.batchSize = 2;
  bench.simulator.failCall(0, Simulator::Failure::Once, DriverCall::LaunchGraph);
  const Outcome outcome = bench.run(kEndless);
  CHECK(outcome.error == "events 3 to 4, device work of 'repeat', 'total': launchGraph failed on demand");
  CHECK_THAT(outcome.description, says("Stack trace:\n 0# "));
  checkDrained(outcome);
  CHECK(outcome.failed[0] == std::vector<std::uint64_t>{3, 4});
}

Outcome crash(Platform platform, LaunchMode mode, std::uint64_t seed = 1) {
  Bench bench(platform, 3, 5, {}, {.seed = seed});
  bench.options.launch.mode = mode;
  actAt(bench, "twice.produce", 9, [](Step& step) { step.launch(Blocks{}, Crash{}); });
  return bench.run(kEndless);
}

void checkLateFault(const Outcome& outcome) {
  CHECK_THAT(outcome.error, says(kLateFault));
  CHECK_THAT(outcome.error, says("--syncEachLaunch"));
  checkDrained(outcome);
  CHECK(contains(outcome.failed[0], 9));
}

void checkNamedFault(const Outcome& outcome) {
  CHECK_THAT(outcome.error, says("event 9, "));
  CHECK_THAT(outcome.error, says("kernel Crash of module 'twice'"));
  CHECK_THAT(outcome.error, !says(kLateFault));
  checkDrained(outcome);
}

TEST_CASE("A faulting kernel is said to have surfaced later") {
  checkLateFault(crash(Platform::Simulated, GENERATE(LaunchMode::Graph, LaunchMode::Direct)));
}

TEST_CASE("Synchronous launches name the faulting kernel whichever slot meets the fault first") {
  checkNamedFault(crash(Platform::Simulated, LaunchMode::Synchronous, GENERATE(range(0, 20))));
}

TEST_CASE("A kernel that fails on the CPU is named") { checkNamedFault(crash(Platform::Cpu, LaunchMode::Graph)); }

// A fault spoils the GPU for the rest of the process, so each of these two needs a process of its own.
TEST_CASE("A faulting kernel is said to have surfaced later on the GPU", "[gpu-fault]") {
  NEED_GPU()
  checkLateFault(crash(Platform::Gpu, LaunchMode::Graph));
}

TEST_CASE("Synchronous launches name the faulting kernel on the GPU", "[gpu-fault]") {
  NEED_GPU()
  checkNamedFault(crash(Platform::Gpu, LaunchMode::Synchronous));
}

TEST_ON_EACH_PLATFORM("Results do not change with poison or direct allocation", poison) {
  const auto [caching, poisoned] = GENERATE(table<bool, bool>({{true, true}, {false, true}, {false, false}}));
  Bench bench(platform, 2, 3, {.caching = caching, .poison = poisoned});
  bench.options.batchSize = 2;
  bench.set("weights", "period", 4);
  CHECK(bench.run(15).flaws(15) == "");
}

TEST_ON_EACH_PLATFORM("Short of memory a job runs fewer events at once", fewerEvents) {
  // A slot needs 4 MiB for each event of its batch, and on a GPU about 1 MiB more.
  const auto [batchSize, mebibytes] = GENERATE(table<unsigned, std::size_t>({{1, 11}, {8, 11}, {8, 6}}));
  const std::uint64_t events = GENERATE(1, 41);
  CAPTURE(platform, batchSize, mebibytes, events);
  Bench bench(platform, 3, 6, {.totalLimit = mebibytes * kMebibyte});
  bench.options.batchSize = batchSize;
  bench.job.push_back({"Writer", "writer"});
  bench.set("writer", "window", 16);
  const Outcome outcome = bench.run(events);
  CHECK(outcome.flaws(events) == "");
  CHECK(outcome.memory.peakBytes <= mebibytes * kMebibyte);
  if (batchSize > 1) CHECK_THAT(outcome.printed, says("events a launch"));
}

TEST_CASE("A device that is smaller than its streams need goes on with fewer") {
  Bench bench(Platform::Simulated, 2, 6, {}, {.seed = GENERATE(1U, 2U, 3U, 4U), .memoryBytes = 11 * kMebibyte});
  // No event ends before a third slot wants memory.
  bench.simulator.hold(DriverCall::Launch);
  bench.script.atStep = [&](const std::string&, Step& step) {
    if (step.event().number == 3) bench.simulator.letGo();
  };
  const Outcome outcome = bench.run(40);
  CHECK(outcome.flaws(40) == "");
  CHECK_THAT(outcome.printed, says("Short of memory on simulated GPU 0: going on with"));
}

TEST_CASE("Memory that runs out in loading a kernel or making a graph costs a stream") {
  const DriverCall kind = GENERATE(DriverCall::Launch, DriverCall::CreateGraph);
  Bench bench(Platform::Simulated, 2, 3);
  std::atomic<bool> ranOut{false};
  bench.simulator.beforeEachCall([&](DriverCall call) {
    if (call == kind && !ranOut.exchange(true)) throw OutOfMemory("the driver has no room");
  });
  const Outcome outcome = bench.run(60);
  CHECK(outcome.flaws(60) == "");
  CHECK_THAT(outcome.printed, says("going on with 2 of its streams"));
}

TEST_ON_EACH_PLATFORM("An event that does not fit even alone fails the job with the sizes", tooLarge) {
  Bench bench(platform, 2, 3, {.totalLimit = 40 * kMebibyte});
  bench.options.batchSize = GENERATE(1U, 2U);
  actAt(bench, "twice.produce", 7, [](Step& step) { step.allocate<std::byte>(64 * kMebibyte); });
  const Outcome outcome = bench.run(20);
  CHECK_THAT(outcome.error, says("event 7, module 'twice': out of device memory"));
  CHECK_THAT(outcome.error, says("67108864 bytes are needed"));
  CHECK_THAT(outcome.error, says("a limit of 41943040"));
  checkDrained(outcome);
  CHECK(outcome.failed[0] == std::vector<std::uint64_t>{7});
}

TEST_CASE("Memory that was kept for one large event gives way to another") {
  Bench bench(Platform::Simulated, 1, 1, {.totalLimit = 24 * kMebibyte});
  bench.script.atStep = [](const std::string& place, Step& step) {
    if (place != "repeat.produce") return;
    for (int i = 0; i < 5 && step.event().number == 1; ++i) step.allocate<std::byte>(3 * kMebibyte);
    if (step.event().number == 3) step.allocate<std::byte>(16 * kMebibyte);
  };
  CHECK(bench.run(5).flaws(5) == "");
}

TEST_CASE("The stop flag lets the events in flight finish and the outputs close whole") {
  Bench bench(GENERATE(Platform::Cpu, Platform::Simulated), 2, 4);
  bench.options.batchSize = GENERATE(1U, 3U);
  bench.job.push_back({"Writer", "writer"});
  std::atomic<bool> stop{false};
  bench.options.stop = &stop;
  actAt(bench, "total.acquire", 20, [&](Step&) { stop = true; });
  std::vector<std::uint64_t> written;
  bench.script.write = [&](std::uint64_t number) { written.push_back(number); };
  const Outcome outcome = bench.run(kEndless);
  REQUIRE(outcome.flaws(outcome.result.tally.events) == "");
  CHECK(outcome.result.tally.events >= 20);
  CHECK(written == outcome.collected);
  CHECK(outcome.result.interrupted);
  CHECK(outcome.ends[0].interrupted);
}

TEST_CASE("The stop flag ends a job that waits for its source") {
  Bench bench(Platform::Simulated, 2, 2);
  std::atomic<bool> stop{false};
  bench.options.stop = &stop;
  bench.script.supply = [] { return Source::Supply{3, false}; };
  bench.options.progress = [&](std::uint64_t finished) { stop = finished == 3; };
  const Outcome outcome = bench.run(kEndless);
  CHECK(outcome.flaws(3) == "");
  CHECK(outcome.result.interrupted);
}

TEST_CASE("The watchdog names what makes no progress") {
  Bench bench(Platform::Simulated, 1, 1);
  bench.options.watchdog = 1ms;
  // The stall lasts for several looks of the watchdog, which come with the calls of `progress`.
  std::atomic<bool> stalled{false};
  std::atomic<int> looks{0};
  bench.options.progress = [&](std::uint64_t) {
    if (stalled && ++looks == 4) bench.simulator.letGo();
  };
  const auto stall = [&] {
    stalled = true;
    eventually([&] { return looks >= 4; });
  };
  std::array<std::string, 2> expected{"Watchdog: event 2 has made no progress for"};
  SECTION("a step") {
    actAt(bench, "twice.produce", 2, [&](Step&) { stall(); });
    expected[1] = "in module 'twice'";
  }
  SECTION("the device") {
    actAt(bench, "total.acquire", 2, [&](Step&) {
      bench.simulator.hold(DriverCall::Upload);
      stalled = true;
    });
    expected[1] = "waiting for the device or a thread after module 'total'";
  }
  SECTION("an output") {
    bench.job.push_back({"Writer", "writer"});
    bench.set("writer", "window", 1);
    bench.script.write = [&](std::uint64_t number) {
      if (number == 2) stall();
    };
    expected = {"Watchdog: after 2 events", "module 'writer' has let no other start"};
  }
  const Outcome outcome = bench.run(3);
  CHECK(outcome.flaws(3) == "");
  CHECK_THAT(outcome.printed, says(expected[0]) && says(expected[1]));
}

}  // namespace
}  // namespace hitstream::test
