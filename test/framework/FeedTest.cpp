// How events reach the device: borrowed from pinned memory, and in automatic batches.

#include <algorithm>
#include <mutex>
#include <numeric>

#include "Bench.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

constexpr std::uint32_t kValuesOfEvent = 5001;
constexpr std::uint32_t kHeldEvents = 8;
/// What the allocator sets aside after a small warm-up.
constexpr std::size_t kReservedMebibytes = 64;

/// Holds numbers that count up through all its events, and checks that they come back from the device.
struct Lender : Module {
  bool pins = parameter("pins", true, {});
  std::vector<std::uint32_t> values = std::vector<std::uint32_t>(std::size_t{kHeldEvents} * kValuesOfEvent);
  std::shared_ptr<void> pinned;

  void begin() override {
    std::iota(values.begin(), values.end(), 0);
    if (pins) pinned = pin(std::as_bytes(std::span(values)));
  }

  std::span<const std::uint32_t> of(const Step& step) const {
    return std::span(values).subspan(step.event().ordinal % kHeldEvents * kValuesOfEvent, kValuesOfEvent);
  }

  auto acquire(Step& step) const { return step.download(step.borrow<std::uint32_t>(std::as_bytes(of(step)))); }

  void produce(Step& step, Arrived<Span<const std::uint32_t>> back) const {
    if (!std::ranges::equal(*back, of(step))) throw Error("other values have come back");
  }
};

Outcome lend(Bench& bench, bool pins, std::uint64_t events) {
  bench.registry.add<Lender>("Lender", "");
  bench.insertBefore("collect", {"Lender", "lender", {{"pins", pins}}});
  bench.options.batchSize = 4;
  return bench.run(events);
}

TEST_ON_EACH_PLATFORM("Borrowed input reaches the device whether or not it is pinned", borrowing) {
  for (const bool pins : {true, false}) {
    Bench bench(platform, 2, 3);
    CHECK(lend(bench, pins, 30).flaws(30) == "");
  }
}

TEST_CASE("Pinned events that follow each other go in one copy for each batch") {
  const auto uploads = [](bool pins) {
    Bench bench(Platform::Simulated, 1, 1);
    REQUIRE(lend(bench, pins, 16).flaws(16) == "");
    return bench.simulator.calls(DriverCall::Upload);
  };
  CHECK(uploads(true) == uploads(false) + 4);
}

struct BatchSizes : Monitor {
  void eventsBegan(unsigned /*slot*/, std::span<const EventId> events) override {
    const std::scoped_lock lock(mutex);
    sizes.push_back(events.size());
  }

  std::mutex mutex;
  std::vector<std::size_t> sizes;
};

TEST_CASE("Automatic batches follow the size of the events and the memory") {
  const auto sizesWith = [](Platform platform, std::optional<std::uint64_t> eventBytes,
                            AllocatorOptions allocator = {}) {
    BatchSizes seen;
    Bench bench(platform, 1, 1, allocator);
    bench.options.batchSize = kAutomaticBatches;
    bench.options.monitors.push_back(&seen);
    bench.script.eventBytes = eventBytes;
    REQUIRE(bench.run(38).flaws(38) == "");
    return seen.sizes;
  };
  using Sizes = std::vector<std::size_t>;
  CHECK(sizesWith(Platform::Simulated, 1000) == Sizes{32, 4, 2});
  CHECK(sizesWith(Platform::Simulated, 250'000) == Sizes{16, 16, 4, 2});
  CHECK(sizesWith(Platform::Simulated, 100'000'000) == Sizes(38, 1));
  CHECK(sizesWith(Platform::Simulated, 250'000, {.totalLimit = 100'000'000}) == Sizes(19, 2));
  CHECK(sizesWith(Platform::Cpu, 1000) == Sizes(38, 1));
}

TEST_CASE("An automatic batch does not wait for an idle input") {
  Bench bench(Platform::Simulated, 2, 8);
  bench.options.batchSize = kAutomaticBatches;
  // Each event comes only when the one before it is done with.
  std::atomic<std::uint64_t> retired = 0;
  bench.script.inSource = [&](const std::string& function, std::uint64_t /*ordinal*/) {
    retired += function == "retire" ? 1 : 0;
  };
  bench.script.supply = [&] { return Source::Supply{std::min<std::uint64_t>(retired + 1, 20), retired >= 19}; };
  CHECK(bench.run(1000).flaws(20) == "");
}

TEST_CASE("Slots keep what large events need but not what a single one does") {
  const auto afterwards = [](const std::function<bool(std::uint64_t)>& isLarge) {
    Bench bench(Platform::Simulated, 1, 1, {.cacheLimit = 0});
    bench.script.atStep = [&](const std::string& place, Step& step) {
      if (place != "repeat.produce" || !isLarge(step.event().number)) return;
      for (unsigned i = 0; i < 12; ++i) step.allocate<std::byte>(3U << 20);
      step.allocate<std::byte>((40 + step.event().number % 8) << 20);
    };
    const auto statistics = [&] { return bench.options.slots[0]->allocator(Memory::Device).statistics(); };
    std::uint64_t warm = 0;
    const Outcome outcome = bench.runWith([&](EventProcessor& processor) {
      processor.run({.events = 4, .warmUp = true});
      warm = statistics().driverAllocations;
      return processor.run({12});
    });
    REQUIRE(outcome.flaws(12) == "");
    return std::pair(outcome.memory.driverAllocations - warm, outcome.memory.heldBytes >> 20);
  };
  CHECK(afterwards([](std::uint64_t /*number*/) { return true; }).first == 0);
  CHECK(afterwards([](std::uint64_t number) { return number == 7; }).second < 40 + kReservedMebibytes);
}

TEST_CASE("After the warm-up neither an idle slot nor a larger event calls the driver for memory") {
  Bench bench(Platform::Simulated, 2, 4);
  bench.script.atStep = [&](const std::string& place, Step& step) {
    if (place != "repeat.produce") return;
    const bool larger = !step.event().warmUp && step.event().number % 10 == 0;
    step.allocate<std::byte>((larger ? 8U : 5U) << 20);
  };
  std::uint64_t warm = 0;
  std::uint64_t last = 0;
  const Outcome outcome = bench.runWith([&](EventProcessor& processor) {
    processor.run({.events = 2, .warmUp = true});
    warm = bench.simulator.calls(DriverCall::Allocate);
    RunResult result = processor.run({40});
    last = bench.simulator.calls(DriverCall::Allocate);
    return result;
  });
  CHECK(outcome.flaws(40) == "");
  CHECK(last == warm);
}

}  // namespace
}  // namespace hitstream::test
