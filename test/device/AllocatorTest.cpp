// The caching allocator, and the faults of ownership that it rules out. Each sabotaged twin shows that the check
// before it can fail.

#include <algorithm>
#include <cstdlib>
#include <future>
#include <random>
#include <thread>

#include "hitstream/base/Log.h"
#include "support/Catch.h"
#include "support/Platforms.h"

namespace hitstream::test {
namespace {

using namespace std::chrono_literals;
constexpr std::size_t kBytes = 4096;

struct Pool {
  explicit Pool(AllocatorOptions options = {}, Memory memory = Memory::Device, Platform platform = Platform::Simulated)
      : device(makeDevice(platform, simulator, options)), allocator(device->allocator(memory)) {}

  Simulator simulator;
  std::shared_ptr<Device> device;
  CachingAllocator& allocator;
  Queue queue = device->makeQueue();
  Queue other = device->makeQueue();
};

TEST_CASE("A size class holds its request and wastes at most a quarter") {
  CHECK(CachingAllocator::sizeClass(0) == 256);
  CHECK(CachingAllocator::sizeClass(257) == 512);
  CHECK(CachingAllocator::sizeClass(4096) == 4096);
  CHECK(CachingAllocator::sizeClass(4097) == 5120);
  CHECK(CachingAllocator::sizeClass(SIZE_MAX - 1) >= SIZE_MAX - 1);
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const std::size_t bytes = 1024 + (random() >> (24 + i % 36));
    const std::size_t size = CachingAllocator::sizeClass(bytes);
    REQUIRE((size >= bytes && size - bytes <= bytes / 4 && CachingAllocator::sizeClass(size) == size));
  }
}

TEST_ON_EACH_PLATFORM("A freed block serves the next request of its class", reuse) {
  const Pool pool({}, GENERATE(Memory::Device, Memory::Pinned), platform);
  const std::byte* first = pool.allocator.allocate(kBytes, pool.queue).data();
  CHECK(reinterpret_cast<std::uintptr_t>(first) % 256 == 0);
  pool.device->driver().synchronize(pool.queue.stream());
  const Buffer larger = pool.allocator.allocate(kBytes + 1, pool.other);
  const Buffer alike = pool.allocator.allocate(kBytes - 1, pool.other);
  CHECK(larger.data() != first);
  CHECK(alike.data() == first);
  const AllocatorStatistics statistics = pool.allocator.statistics();
  CHECK(statistics.reuses == 1);
  CHECK(statistics.driverAllocations == 2);
  CHECK(statistics.heldBytes == larger.size() + alike.size());
  CHECK(statistics.cachedBytes == 0);
}

TEST_CASE("A block that the device still uses is reused only where the order of a queue protects it") {
  const Memory kind = GENERATE(Memory::Device, Memory::Pinned);
  Pool pool({}, kind);
  pool.simulator.hold(DriverCall::Record);
  const std::byte* busy = pool.allocator.allocate(kBytes, pool.queue).data();
  const Buffer elsewhere = pool.allocator.allocate(kBytes, pool.other);
  CHECK(elsewhere.data() != busy);
  CHECK((pool.allocator.allocate(kBytes, pool.queue).data() == busy) == (kind == Memory::Device));
  pool.simulator.letGo();
  pool.simulator.settle();
  CHECK(pool.allocator.allocate(kBytes, pool.other).data() == busy);
}

TEST_CASE("The cache keeps no more than its limit") {
  Pool pool({.cacheLimit = 2 * kBytes});
  std::vector<Buffer> buffers;
  buffers.reserve(5);
  for (int i = 0; i < 5; ++i) buffers.push_back(pool.allocator.allocate(kBytes, pool.queue));
  buffers.clear();
  CHECK(pool.allocator.statistics().heldBytes == 2 * kBytes);
  CHECK(pool.allocator.statistics().peakBytes == 5 * kBytes);
  CHECK(pool.simulator.calls(DriverCall::Release) == 3);
  pool.device->shutDown();
  CHECK(pool.allocator.statistics().heldBytes == 0);
}

TEST_CASE("Short of memory the allocator empties its cache and only then fails with the sizes") {
  const bool capped = GENERATE(true, false);
  Simulator simulator({.memoryBytes = capped ? SIZE_MAX : 3 * kBytes});
  const auto device = makeDevice(Platform::Simulated, simulator, {.totalLimit = capped ? 3 * kBytes : SIZE_MAX});
  CachingAllocator& allocator = device->allocator(Memory::Device);
  const Queue queue = device->makeQueue();
  allocator.allocate(2 * kBytes, queue);
  CHECK(allocator.statistics().cachedBytes == 2 * kBytes);
  const Buffer all = allocator.allocate(3 * kBytes, queue);
  CHECK(allocator.statistics().cachedBytes == 0);
  CHECK_THROWS_AS(allocator.allocate(SIZE_MAX - 1, queue), OutOfMemory);
  CHECK_THROWS_WITH(allocator.allocate(kBytes, queue),
                    std::string("out of device memory on simulated GPU 0: 4096 bytes are needed, with 12288 in use") +
                        (capped ? " and a limit of 12288" : ""));
  CHECK(device->allocator(Memory::Pinned).allocate(4 * kBytes, queue).size() == 4 * kBytes);
}

TEST_CASE("Direct allocation passes each request on at its exact size") {
  const Pool pool({.caching = false});
  for (int i = 0; i < 3; ++i) CHECK(pool.allocator.allocate(1001, pool.queue).size() == 1001);
  CHECK(pool.simulator.calls(DriverCall::Allocate) == 3);
  CHECK(pool.simulator.calls(DriverCall::Release) == 3);
}

TEST_CASE("Poison fills fresh and freed memory") {
  Pool pool({.poison = true});
  const auto poisoned = [&](const std::byte* data) {
    pool.simulator.settle();
    return std::count(data, data + kBytes, kPoison) == kBytes;
  };
  const std::byte* data = nullptr;
  {
    const Buffer buffer = pool.allocator.allocate(kBytes, pool.queue);
    data = buffer.data();
    CHECK(poisoned(data));
    pool.device->driver().fill(pool.queue.stream(), buffer.data(), std::byte{0}, kBytes);
    CHECK_FALSE(poisoned(data));
  }
  CHECK(poisoned(data));
  CHECK(poisoned(pool.device->allocator(Memory::Pinned).allocate(kBytes, pool.queue).data()));
}

TEST_CASE("A failure in a destructor is kept for the shutdown") {
  Pool pool;
  pool.simulator.failCall(0, Simulator::Failure::Once, DriverCall::Record);
  pool.allocator.allocate(kBytes, pool.queue);
  CHECK(pool.allocator.statistics().heldBytes == 0);
  CHECK_THROWS_WITH(pool.device->shutDown(), "record failed on demand");
  CHECK_NOTHROW(pool.device->shutDown());
}

TEST_CASE("Threads that share the pools never get memory that a copy still needs") {
  const std::uint64_t seed = GENERATE(1, 2, 3);
  Simulator simulator({.seed = seed});
  {
    const auto device = makeDevice(Platform::Simulated, simulator, {.cacheLimit = 8 * kBytes});
    const auto work = [&](std::uint64_t own) {
      std::mt19937_64 random(own);
      const Queue queue = device->makeQueue();
      for (int i = 0; i < 100; ++i) {
        const std::size_t bytes = 1 + random() % kBytes;
        const Buffer source = device->allocator(Memory::Pinned).allocate(bytes, queue);
        const Buffer target = device->allocator(Memory::Device).allocate(bytes, queue);
        std::fill_n(source.data(), bytes, static_cast<std::byte>(random()));
        queue.driver().upload(queue.stream(), target.data(), source.data(), bytes);
      }
    };
    std::vector<std::future<void>> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i) threads.push_back(std::async(std::launch::async, work, 4 * seed + i));
    for (auto& thread : threads) CHECK_NOTHROW(thread.get());
    const AllocatorStatistics statistics = device->allocator(Memory::Device).statistics();
    CHECK(statistics.heldBytes == statistics.cachedBytes);
    CHECK(statistics.reuses + statistics.driverAllocations == 400);
  }
  CHECK(simulator.violations() == "");
  CHECK(simulator.liveObjects() == 0);
}

/// Has `free` called by a thread whose current device is 1, and returns the violations.
std::string freeAfterMoving(Simulator& simulator, const Device& second, const std::function<void()>& free) {
  std::thread([&] {
    second.makeQueue();
    free();
  }).join();
  return simulator.violations();
}

TEST_CASE("Memory is freed on its own device by a thread that has used another") {
  Simulator simulator;
  const auto first = makeDevice(Platform::Simulated, simulator, {.caching = GENERATE(true, false)});
  const auto second = makeDevice(Platform::Simulated, simulator);
  std::optional<Buffer> buffer = first->allocator(Memory::Device).allocate(kBytes, first->makeQueue());
  CHECK(freeAfterMoving(simulator, *second, [&] {
          buffer.reset();
          first->shutDown();
        }) == "");
  CHECK(simulator.calls(DriverCall::Release) == 1);
  CHECK_THROWS_WITH(first->allocator(Memory::Device).allocate(kBytes, second->makeQueue()), says("another device"));
}

TEST_CASE("Twin: memory that is freed on the thread's current device is freed on the wrong one") {
  Simulator simulator;
  const std::array devices{makeDevice(Platform::Simulated, simulator), makeDevice(Platform::Simulated, simulator)};
  void* address = devices[0]->driver().allocate(Memory::Device, kBytes);
  const auto free = [&] {
    Context& current = devices[Simulator::currentDevice()]->makeQueue().context();
    current.attempt([&](Driver& driver) { driver.release(Memory::Device, address); });
  };
  CHECK_THAT(freeAfterMoving(simulator, *devices[1], free), says("memory of device 0 is used on the wrong device"));
}

/// Runs `work`, and has `enter` called during each of its driver calls. That is done by another thread, so that a held
/// lock shows as a wait beyond `patience` rather than as a deadlock. Returns how often that happened.
int lockedDriverCalls(Simulator& simulator, std::chrono::milliseconds patience, const std::function<void()>& work,
                      const std::function<void()>& enter) {
  int locked = 0;
  std::vector<std::future<void>> entries;
  simulator.beforeEachCall([&, worker = std::this_thread::get_id()](DriverCall) {
    if (std::this_thread::get_id() != worker) return;
    if (entries.emplace_back(std::async(std::launch::async, enter)).wait_for(patience) != std::future_status::ready) {
      ++locked;
    }
  });
  work();
  simulator.beforeEachCall({});
  CHECK_FALSE(entries.empty());
  for (auto& entry : entries) entry.get();
  return locked;
}

TEST_CASE("A release can enter the allocator during any of its driver calls") {
  Pool pool({.poison = true, .cacheLimit = 2 * kBytes}, GENERATE(Memory::Device, Memory::Pinned));
  const auto work = [&] {
    for (const std::size_t bytes : {kBytes, kBytes, 4 * kBytes}) {
      pool.allocator.allocate(bytes, pool.queue);
      pool.allocator.allocate(bytes, pool.other);
    }
    pool.allocator.emptyCache();
  };
  CHECK(lockedDriverCalls(pool.simulator, 20s, work, [&] { pool.allocator.allocate(1, pool.queue); }) == 0);
  for (const DriverCall kind : {DriverCall::Allocate, DriverCall::Release, DriverCall::Record, DriverCall::Complete,
                                DriverCall::DestroyEvent}) {
    CHECK(pool.simulator.calls(kind) != 0);
  }
}

TEST_CASE("Twin: a pool that frees under its lock keeps a release out") {
  Pool pool({.caching = false});
  std::mutex mutex;
  const auto release = [&](std::optional<Buffer>& buffer) {
    const std::scoped_lock lock(mutex);
    buffer.reset();
  };
  std::optional<Buffer> first = pool.allocator.allocate(kBytes, pool.queue);
  std::optional<Buffer> second = pool.allocator.allocate(kBytes, pool.queue);
  CHECK(lockedDriverCalls(pool.simulator, 20ms, [&] { release(first); }, [&] { release(second); }) == 1);
}

TEST_CASE("Buffers and queues and fences keep their device alive in any order of destruction") {
  std::array order{0, 1, 2, 3};
  do {
    Simulator simulator;
    auto device = makeDevice(Platform::Simulated, simulator);
    std::optional<Queue> queue = device->makeQueue();
    std::optional<Buffer> buffer = device->allocator(Memory::Device).allocate(kBytes, *queue);
    queue->driver().fill(queue->stream(), buffer->data(), std::byte{1}, kBytes);
    std::optional<Fence> fence = queue->record();
    for (const int next : order) {
      CHECK(simulator.liveObjects() != 0);
      if (next == 0) device.reset();
      if (next == 1) queue.reset();
      if (next == 2) buffer.reset();
      if (next == 3) fence.reset();
    }
    CHECK(simulator.violations() == "");
    CHECK(simulator.liveObjects() == 0);
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("A buffer that is destroyed at exit after its device does no harm") {
  // Statics are destroyed in reverse, when Catch2 has finished; so the verdict is the exit status.
  static struct Verdict {
    ~Verdict() {
      if (simulator.violations().empty() && simulator.liveObjects() == 0) return;
      printLine("At exit, objects were left or misused: " + simulator.violations());
      std::_Exit(1);
    }
    Simulator simulator;
  } verdict;
  static std::optional<Buffer> buffer;
  static const auto device = makeDevice(Platform::Simulated, verdict.simulator);
  buffer = device->allocator(Memory::Device).allocate(kBytes, device->makeQueue());
  CHECK(verdict.simulator.liveObjects() == 3);
}

TEST_CASE("Twin: handles that do not own their device outlive it") {
  Simulator simulator;
  auto device = makeDevice(Platform::Simulated, simulator);
  device->driver().allocate(Memory::Device, kBytes);
  device->driver().createStream();
  device.reset();
  CHECK(simulator.violations() == "device 0 is destroyed while 2 objects use it\n");
  CHECK(simulator.liveObjects() == 2);
}

}  // namespace
}  // namespace hitstream::test
