// Conditions on their way to the devices, and the wait that no worker may do. Each sabotaged twin shows that the
// check before it can fail.

#include <algorithm>
#include <deque>
#include <thread>

#include "framework/Bench.h"
#include "framework/Kernels.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

constexpr std::uint32_t kTableSize = 1 << 16;
constexpr std::size_t kTableBytes = kTableSize * sizeof(std::uint32_t);

Weights tableOf(std::uint32_t weight) { return {std::vector(kTableSize, weight)}; }

/// A stream that reads a table of weights.
class Reader {
 public:
  explicit Reader(Device& device)
      : batch_(device, 1, {LaunchMode::Direct}), result_(device.allocator(Memory::Pinned).allocate(8, queue())) {}

  const Queue& queue() { return batch_.resources().queue; }

  void spin(std::uint32_t milliseconds) {
    const auto time = recorder_.upload<std::uint32_t>(1);
    time.host[0] = milliseconds;
    recorder_.launch(Blocks{}, Spin{time.device});
    batch_.submit(recorders_);
  }

  /// Enqueues the sum of the first and the last weight.
  void read(Span<const std::uint32_t> weights) {
    const auto one = recorder_.upload<std::uint32_t>(1);
    one.host[0] = 1;
    recorder_.launch(Blocks{}, Weigh{{one.device.data(), one.device.data(), 1}, weights, {sum(), 1}});
    batch_.submit(recorders_);
  }

  bool finished() { return batch_.finished(); }

  std::uint64_t result() {
    queue().driver().synchronize(queue().stream());
    batch_.reset(recorders_);
    return *sum();
  }

 private:
  std::uint64_t* sum() const { return reinterpret_cast<std::uint64_t*>(result_.data()); }

  Batch batch_;
  Buffer result_;
  Recorder recorder_{batch_.resources()};
  std::array<Recorder*, 1> recorders_{&recorder_};
};

struct Readers {
  static constexpr unsigned kCount = 12;

  explicit Readers(Device& owner) : device(owner) {
    for (unsigned i = 0; i < kCount; ++i) all.emplace_back(device);
  }

  template <class Product>
  void read(const Product& product) {
    for (Reader& reader : all) reader.read(product.onDevice(device, reader.queue()));
  }

  bool anyFinished() { return std::ranges::any_of(all, &Reader::finished); }

  void checkResults(std::uint64_t weight) {
    for (Reader& reader : all) CHECK(reader.result() == 2 * weight);
  }

  Device& device;
  std::deque<Reader> all;
};

/// Sabotaged: its readiness event is made, but never recorded.
class UnrecordedProduct {
 public:
  UnrecordedProduct(Device& device, const Queue& queue, const Weights& weights)
      : driver_(device.driver()),
        staged_(device.allocator(Memory::Pinned).allocate(kTableBytes, queue)),
        copy_(device.allocator(Memory::Device).allocate(kTableBytes, queue)),
        ready_(driver_.createEvent(false)) {
    std::ranges::copy(std::as_bytes(std::span(weights.values)), staged_.data());
    driver_.upload(queue.stream(), copy_.data(), staged_.data(), kTableBytes);
  }

  Span<const std::uint32_t> onDevice(Device& /*device*/, const Queue& queue) const {
    if (!driver_.complete(ready_)) driver_.wait(queue.stream(), ready_);
    return {reinterpret_cast<const std::uint32_t*>(copy_.data()), kTableSize};
  }

 private:
  Driver& driver_;
  Buffer staged_;
  Buffer copy_;
  DriverEvent* ready_;
};

TEST_CASE("No stream reads a condition before its upload has finished") {
  Simulator simulator({.seed = GENERATE(1U, 2U, 3U)});
  const auto device = makeDevice(Platform::Simulated, simulator);
  Readers readers(*device);
  const ESProduct product(tableOf(21));
  simulator.hold(DriverCall::Upload, 1);
  readers.read(product);
  simulator.settle();
  CHECK_FALSE(readers.anyFinished());
  simulator.letGo();
  readers.checkResults(21);
  CHECK(simulator.violations() == "");
  CHECK(simulator.calls(DriverCall::Upload) == 1 + Readers::kCount);
  CHECK(simulator.calls(DriverCall::Wait) == Readers::kCount - 1);

  // Once the upload is seen to be over, the condition costs no driver call.
  product.onDevice(*device, readers.all[1].queue());
  const std::uint64_t calls = simulator.calls();
  for (Reader& reader : readers.all) product.onDevice(*device, reader.queue());
  CHECK(simulator.calls() == calls);
}

TEST_CASE("Twin: a condition whose event is never recorded is read before it is filled") {
  Simulator simulator;
  const auto device = makeDevice(Platform::Simulated, simulator);
  Reader uploader(*device);
  Reader reader(*device);
  simulator.hold(DriverCall::Upload, 1);
  const UnrecordedProduct product(*device, uploader.queue(), tableOf(21));
  try {
    reader.read(product.onDevice(*device, reader.queue()));
    reader.result();
    FAIL_CHECK("the read went through");
  } catch (const DeviceFault&) {
    CHECK_THAT(simulator.violations(), says("kernel Weigh: memory is used before it is filled"));
  }
  simulator.letGo();
}

TEST_CASE("No stream reads a condition before its upload has finished on the GPU", "[gpu]") {
  NEED_GPU()
  constexpr std::uint32_t kDelayMilliseconds = 1000;
  Device device(makeCudaDriver(0));
  Readers readers(device);
  {
    // Loading kernels and allocating may wait for the device, so that is done first. It also leaves other weights in
    // the memory that the next condition gets.
    const ESProduct earlier(tableOf(5));
    readers.all[0].spin(0);
    readers.read(earlier);
    readers.checkResults(5);
  }
  readers.all[0].result();
  const ESProduct product(tableOf(21));
  readers.all[0].spin(kDelayMilliseconds);
  readers.read(product);
  std::this_thread::sleep_for(std::chrono::milliseconds(kDelayMilliseconds / 10));
  CHECK_FALSE(readers.anyFinished());
  readers.checkResults(21);
}

TEST_CASE("Each device gets its own copy of a condition and the CPU none") {
  Simulator simulator;
  const ESProduct product(tableOf(21));
  // Each device is gone before the next is made, perhaps at the same address.
  for (const Platform platform : {Platform::Simulated, Platform::Simulated, Platform::Cpu}) {
    const auto device = makeDevice(platform, simulator);
    Reader reader(*device);
    const auto view = product.onDevice(*device, reader.queue());
    CHECK((view.data() == product.host().values.data()) == (platform == Platform::Cpu));
    reader.read(view);
    CHECK(reader.result() == 42);
  }
  CHECK(simulator.violations() == "");
}

TEST_CASE("A condition whose upload has failed is uploaded by the next stream") {
  Simulator simulator;
  const auto device = makeDevice(Platform::Simulated, simulator);
  Readers readers(*device);
  const ESProduct product(tableOf(21));
  simulator.failCall(0, Simulator::Failure::Once,
                     GENERATE(DriverCall::Allocate, DriverCall::Upload, DriverCall::Record));
  CHECK_THROWS_WITH(product.onDevice(*device, readers.all.back().queue()), says("failed on demand"));
  readers.read(product);
  readers.checkResults(21);
  CHECK(simulator.violations() == "");
}

TEST_CASE("An old version of a condition is freed after its last reader") {
  Simulator simulator;
  const auto device = makeDevice(Platform::Simulated, simulator, {.caching = false});
  const Queue queue = device->makeQueue();
  Versions<Weights> versions;
  versions.add(3, tableOf(1));
  versions.add(10, tableOf(2));
  const auto use = [&](std::uint64_t number) {
    auto product = versions.at(number);
    product->onDevice(*device, queue);
    return product;
  };
  const auto tables = [&] { return device->allocator(Memory::Device).statistics().heldBytes / kTableBytes; };

  CHECK_THROWS_WITH(versions.at(2), says("no version for event 2"));
  CHECK_THROWS_WITH(versions.add(10, tableOf(3)), says("two versions of a condition start at event 10"));
  use(3);
  auto old = use(9);
  CHECK(simulator.calls(DriverCall::Upload) == 1);
  const auto current = use(10);
  CHECK(old->host().values[0] == 1);
  CHECK(current->host().values[0] == 2);
  CHECK(tables() == 2);
  old.reset();
  CHECK(tables() == 1);

  // Nor does an event that comes late keep its version for good.
  use(8);
  use(11);
  CHECK(tables() == 1);
}

TEST_ON_EACH_PLATFORM("Each event gets the version of a condition that goes with its number", changing) {
  constexpr unsigned kSlots = 4;
  const bool caching = GENERATE(true, false);
  const unsigned batchSize = GENERATE(1U, 2U);
  Bench bench(platform, 3, kSlots, {.caching = caching, .poison = !caching}, {.seed = batchSize});
  bench.options.batchSize = batchSize;
  bench.set("weights", "period", 3);
  bench.set("weights", "size", kTableSize);
  bench.set("repeat", "estimate", 5);
  const Outcome outcome = bench.runWith([](EventProcessor& processor) {
    processor.run({.events = 10, .warmUp = true});
    return processor.run({90});
  });
  CHECK(outcome.flaws(90) == "");
  if (caching) return;
  // Of 30 versions, one stays at the end. Before that: those in flight, the last asked for, and one being freed by
  // each thread. The events' own memory adds up to less than one more.
  CHECK(outcome.memory.heldBytes < 2 * kTableBytes);
  CHECK(outcome.memory.peakBytes < (kSlots * batchSize + 1 + 3 + 1) * kTableBytes);
}

/// Runs a job on one thread while no copy can finish, until all slots wait for theirs or the thread waits itself.
/// Returns whether it did.
bool workerWaitsForCopy(const std::function<void(Step&, Driver&)>& extra) {
  constexpr unsigned kSlots = 16;
  struct Suspensions : Monitor {
    void suspended(unsigned /*slot*/) override { ++count; }
    std::atomic<unsigned> count{0};
  } suspensions;
  Bench bench(Platform::Simulated, 1, kSlots);
  Driver& driver = bench.options.slots[0]->driver();
  bench.script.atStep = [&](const std::string& place, Step& step) {
    if (place == "total.acquire") extra(step, driver);
  };
  bench.simulator.hold(DriverCall::Upload);
  bench.options.monitors = {&suspensions};
  bool waited = false;
  bench.options.progress = [&](std::uint64_t) {
    waited = waited || bench.simulator.blockedThreads() != 0;
    if (waited || suspensions.count == kSlots) bench.simulator.letGo();
  };
  CHECK(bench.run(2 * kSlots).flaws(2 * kSlots) == "");
  return waited;
}

TEST_CASE("One thread keeps many streams busy without waiting for a copy") {
  CHECK_FALSE(workerWaitsForCopy([](Step&, Driver&) {}));
}

TEST_CASE("Twin: a module that synchronises its stream blocks the worker") {
  CHECK(workerWaitsForCopy([](Step& step, Driver& driver) {
    step.withNativeStream([&](void* stream) { driver.synchronize(static_cast<DriverStream*>(stream)); });
  }));
}

}  // namespace
}  // namespace hitstream::test
