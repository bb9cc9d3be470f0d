// A job on several devices, or in ranges.

#include <array>

#include "framework/Bench.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

TEST_CASE("Each device of a job holds one copy of a condition in an allocator of its own") {
  // Far more than the slots draw for their events.
  constexpr std::size_t kConditionBytes = std::size_t{16} << 20;
  static constexpr unsigned kSlots = 4;
  const auto peaksWith = [](std::size_t weights) {
    Bench bench(Platform::Simulated, kSlots, 2);
    bench.addSlots(Platform::Simulated, 2);
    bench.set("weights", "size", static_cast<std::int64_t>(weights));
    std::atomic<unsigned> started{0};
    bench.script.atStep = [&](const std::string& place, Step&) {
      if (place == "source.produce" && ++started <= kSlots) eventually([&] { return started >= kSlots; });
    };
    std::array<std::size_t, 2> peaks{};
    const Outcome outcome = bench.runWith([&](EventProcessor& processor) {
      RunResult result = processor.run({kSlots});
      peaks = {bench.options.slots.front()->allocator(Memory::Device).statistics().peakBytes,
               bench.options.slots.back()->allocator(Memory::Device).statistics().peakBytes};
      return result;
    });
    // This includes a kernel that is given another device's memory.
    CHECK(outcome.flaws(kSlots) == "");
    return peaks;
  };
  const auto small = peaksWith(100);
  const auto large = peaksWith(kConditionBytes / sizeof(std::uint32_t));
  for (std::size_t device = 0; device < small.size(); ++device) {
    CHECK(large[device] - small[device] > kConditionBytes / 2);
    CHECK(large[device] - small[device] < kConditionBytes * 3 / 2);
  }
}

TEST_CASE("A device that is slow leaves the events to a faster one") {
  constexpr unsigned kAll = 60;
  constexpr unsigned kSlowSlots = 2;
  Simulator slow;
  slow.hold(DriverCall::Upload);
  Bench bench(Platform::Simulated, 1, 1);
  bench.options.slots.insert(bench.options.slots.begin(), kSlowSlots, makeDevice(Platform::Simulated, slow));
  // The slow device gets nowhere until the other has done all the events that it could get.
  struct Shares : Monitor {
    explicit Shares(Simulator& held) : simulator(held) {}
    void eventsEnded(unsigned slot, std::span<const EventId> /*events*/) override {
      if (slot < kSlowSlots) {
        ++ofSlow;
      } else if (++ofFast == kAll - kSlowSlots) {
        simulator.letGo();
      }
    }
    Simulator& simulator;
    std::atomic<unsigned> ofSlow{0};
    std::atomic<unsigned> ofFast{0};
  } shares(slow);
  bench.options.monitors = {&shares};
  CHECK(bench.run(kAll).flaws(kAll) == "");
  CHECK(shares.ofSlow > 0);
  CHECK(shares.ofSlow <= kSlowSlots);
  CHECK(slow.violations() == "");
}

TEST_CASE("A job in ranges refuses a module that has a finish but is not divisible") {
  Bench bench(Platform::Cpu, 1, 1);
  bench.options.share = Share::Ranges;
  bool begun = false;
  bench.script.inSource = [&](const std::string&, std::uint64_t) { begun = true; };
  const std::string error = bench.run(1).error;
  CHECK(error.starts_with("module 'source' cannot be part of a job that is done in ranges: its type Numbers"));
  CHECK_FALSE(begun);
}

}  // namespace
}  // namespace hitstream::test
