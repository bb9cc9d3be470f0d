// The simulator does what CUDA does, and notices each misuse that other tests rely on it to notice.

#include <algorithm>
#include <set>
#include <thread>

#include "support/Catch.h"
#include "support/simulated/Simulator.h"

namespace hitstream::test {
namespace {

constexpr std::size_t kBlockBytes = 256;

struct Copy {
  static constexpr const char* kName = "Copy";

  Span<const int> from;
  Span<int> to;

  void onHost(const KernelContext& /*context*/) const { to[0] = from[0]; }
};

/// A simulated device, used through its bare driver. Nothing is freed, which counts as a violation only at the end.
struct BareDevice {
  explicit BareDevice(Simulator& simulator) : driver(simulator.makeDriver()) {}

  template <class T = int>
  T* allocate(Memory kind) const {
    return static_cast<T*>(driver->allocate(kind, sizeof(T)));
  }

  /// A launch whose arguments are already on the device.
  Launch prepare(const int* from, int* to) const {
    auto* status = new (allocate<EventStatus>(Memory::Device)) EventStatus{};
    const auto* call =
        new (allocate<KernelCall<Copy>>(Memory::Device)) KernelCall<Copy>{{status, 1}, {{from, 1}, {to, 1}}};
    return {&kernelInfo<Copy>(), 1, 1, call, "test"};
  }

  std::unique_ptr<Driver> driver;
  DriverStream* stream = driver->createStream();
  DriverStream* other = driver->createStream();
  int* pinned = allocate(Memory::Pinned);
  int* result = allocate(Memory::Pinned);
  int* memory = allocate(Memory::Device);
};

TEST_CASE("Simulated events behave as CUDA's") {
  Simulator simulator;
  const BareDevice device(simulator);
  Driver& driver = *device.driver;
  DriverEvent* event = driver.createEvent(false);
  CHECK(driver.complete(event));
  driver.wait(device.other, event);
  driver.synchronize(device.other);

  *device.pinned = 7;
  simulator.hold(DriverCall::Upload);
  driver.upload(device.stream, device.memory, device.pinned, sizeof(int));
  driver.record(event, device.stream);
  driver.wait(device.other, event);
  driver.launch(device.other, device.prepare(device.memory, device.result));
  simulator.settle();
  CHECK_FALSE(driver.complete(event));
  CHECK_FALSE(driver.idle(device.other));

  // A wait keeps to the recording that it was given, and outlives the event.
  DriverStream* third = driver.createStream();
  driver.record(event, third);
  simulator.settle();
  CHECK(driver.complete(event));
  driver.destroyEvent(event);
  CHECK_FALSE(driver.idle(device.other));

  simulator.letGo();
  driver.synchronize(device.other);
  CHECK(*device.result == 7);
  CHECK(simulator.violations() == "");
}

TEST_CASE("The order between simulated streams follows the seed") {
  const auto lastWriter = [](std::uint64_t seed) {
    Simulator simulator({.seed = seed});
    const BareDevice device(simulator);
    simulator.hold(DriverCall::Launch);
    for (int i = 0; i < 4; ++i) {
      int* own = device.allocate(Memory::Pinned);
      *own = i;
      device.driver->launch(device.driver->createStream(), device.prepare(own, device.result));
    }
    simulator.letGo();
    simulator.settle();
    return *device.result;
  };
  std::set<int> writers;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const int writer = lastWriter(seed);
    CHECK(lastWriter(seed) == writer);
    writers.insert(writer);
  }
  CHECK(writers.size() == 4);
}

TEST_CASE("The simulator faults the device for work that misuses memory") {
  Simulator simulator;
  const BareDevice device(simulator);
  const BareDevice neighbour(simulator);
  Driver& driver = *device.driver;
  std::string expected;
  SECTION("before a fill") {
    simulator.hold(DriverCall::Fill);
    driver.fill(device.other, device.memory, std::byte{0}, sizeof(int));
    driver.launch(device.stream, device.prepare(device.memory, device.result));
    expected = "kernel Copy: memory is used before it is filled";
  }
  SECTION("after a free") {
    driver.release(Memory::Device, device.memory);
    driver.launch(device.stream, device.prepare(device.memory, device.result));
    expected = "kernel Copy: memory is used after it was freed";
  }
  SECTION("on the wrong device") {
    driver.launch(device.stream, device.prepare(neighbour.memory, device.result));
    expected = "kernel Copy: memory of device 1 is used on the wrong device";
  }
  SECTION("a source that changes under a copy") {
    simulator.hold(DriverCall::Upload);
    driver.upload(device.stream, device.memory, device.pinned, sizeof(int));
    ++*device.pinned;
    simulator.letGo();
    expected = "the source was changed before it was copied";
  }
  CHECK_THROWS_AS(driver.synchronize(device.stream), DeviceFault);
  CHECK_THROWS_AS(driver.createStream(), DeviceFault);
  CHECK_THAT(simulator.violations(), says(expected));
  CHECK(neighbour.driver->idle(neighbour.stream));
}

TEST_CASE("The simulator refuses a call that CUDA would not forgive") {
  Simulator simulator;
  const BareDevice device(simulator);
  const BareDevice neighbour(simulator);
  Driver& driver = *device.driver;
  const int pageable = 0;
  CHECK_THROWS_WITH(driver.upload(device.stream, device.memory, &pageable, 4), says("not in pinned memory"));
  CHECK_THROWS_WITH(driver.fill(device.stream, device.memory, std::byte{0}, 5), says("beyond their allocation"));
  CHECK_THROWS_WITH(driver.idle(neighbour.stream), says("wrong device"));
  driver.destroyStream(device.other);
  CHECK_THROWS_WITH(driver.idle(device.other), says("after it was destroyed"));
  driver.release(Memory::Device, device.memory);
  CHECK_THROWS_WITH(driver.release(Memory::Device, device.memory), says("after it was freed"));
  DriverEvent* event = driver.createEvent(true);
  CHECK_THROWS_WITH(driver.secondsBetween(event, event), says("has no time"));
  CHECK(std::ranges::count(simulator.violations(), '\n') == 6);
}

TEST_CASE("Twin: a launch whose shape nobody has checked is a violation") {
  Simulator simulator;
  const BareDevice device(simulator);
  Launch launch = device.prepare(device.memory, device.result);
  launch.blocks = GENERATE(0U, 1U << 31);
  CHECK_THROWS(device.driver->launch(device.stream, launch));
  CHECK_THROWS(device.driver->createGraph({&launch, 1}));
  CHECK_THAT(simulator.violations(), says("kernel Copy has the impossible shape"));
}

TEST_CASE("A simulated device has a size and fails the call that it is told to") {
  Simulator simulator({.memoryBytes = 2 * kBlockBytes});
  const auto driver = simulator.makeDriver();
  void* first = driver->allocate(Memory::Device, 2 * kBlockBytes);
  CHECK(driver->allocate(Memory::Device, 1) == nullptr);
  driver->release(Memory::Device, first);

  simulator.failCall(1, Simulator::Failure::Once, DriverCall::Allocate);
  driver->destroyStream(driver->createStream());
  CHECK(driver->allocate(Memory::Device, kBlockBytes) != nullptr);
  CHECK(simulator.failurePending());
  CHECK_THROWS_WITH(driver->allocate(Memory::Device, kBlockBytes), "allocate failed on demand");
  CHECK(driver->allocate(Memory::Device, kBlockBytes) != nullptr);
  CHECK(simulator.calls(DriverCall::Allocate) == 5);
  CHECK(simulator.calls() == 8);
  CHECK(simulator.liveObjects() == 3);
}

TEST_CASE("Each thread has its own current device") {
  Simulator simulator;
  const BareDevice first(simulator);
  const BareDevice second(simulator);
  int elsewhere = -1;
  std::thread([&] {
    first.driver->idle(first.stream);
    elsewhere = Simulator::currentDevice();
  }).join();
  CHECK(elsewhere == 0);
  CHECK(Simulator::currentDevice() == 1);
}

}  // namespace
}  // namespace hitstream::test
