#include "support/simulated/Simulator.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <numeric>

#include "support/simulated/Machine.h"

namespace hitstream {
namespace simulated {
namespace {

using Clock = std::chrono::steady_clock;

// CUDA's limits on a launch. They are stated here on their own, since the simulator checks the layers above it.
constexpr std::uint32_t kMaxGridX = 0x7fffffff;
constexpr std::uint32_t kMaxGridY = 0xffff;
constexpr std::uint32_t kMaxBlock = 1024;

int& threadsDevice() {
  thread_local int device = 0;
  return device;
}

struct Event : Object {
  bool timed = false;
  Mark recorded;
  /// Shared with the work that sets it.
  std::shared_ptr<Clock::time_point> time;
};

struct Graph : Object {
  std::vector<Launch> launches;
  Mark lastRun;
};

void checkShape(const Launch& launch) {
  const std::uint32_t threads = launch.kernel->threads;
  if (launch.blocks == 0 || launch.blocks > kMaxGridX || launch.events == 0 || launch.events > kMaxGridY ||
      threads == 0 || threads > kMaxBlock) {
    throw Violation("kernel {} has the impossible shape {} x {} x {}", launch.kernel->name, launch.blocks,
                    launch.events, threads);
  }
}

/// The host may watch a single word to learn that the copies before it are over, so that is written atomically.
void copyToHost(void* destination, const void* source, std::size_t bytes) {
  using Flag = std::uint32_t;
  if (bytes != sizeof(Flag) || reinterpret_cast<std::uintptr_t>(destination) % alignof(Flag) != 0) {
    std::memcpy(destination, source, bytes);
    return;
  }
  Flag word = 0;
  std::memcpy(&word, source, sizeof(Flag));
  std::atomic_ref(*static_cast<Flag*>(destination)).store(word, std::memory_order_release);
}

class SimulatedDriver final : public Driver {
 public:
  explicit SimulatedDriver(std::shared_ptr<Machine> machine) : machine_(std::move(machine)) {
    const std::scoped_lock lock(machine_->mutex);
    device_ = static_cast<int>(machine_->faults.size());
    machine_->faults.emplace_back();
    ++machine_->liveObjects;
  }

  ~SimulatedDriver() override {
    const std::scoped_lock lock(machine_->mutex);
    if (liveObjects_ != 0) {
      machine_->violations += fmt::format("device {} is destroyed while {} objects use it\n", device_, liveObjects_);
    }
    machine_->fault(device_, "it is destroyed");
    --machine_->liveObjects;
  }

  std::string name() const override { return fmt::format("simulated GPU {}", device_); }
  Backend backend() const override { return Backend::Cpu; }
  bool isHost() const override { return false; }

  void* allocate(Memory kind, std::size_t bytes) override {
    const auto lock = enter(DriverCall::Allocate);
    const std::size_t counted = kind == Memory::Device ? bytes : 0;
    if (counted > machine_->options.memoryBytes - usedBytes_) return nullptr;
    void* address = machine_->memory.allocate(kind, device_, bytes);
    if (address == nullptr) return nullptr;
    usedBytes_ += counted;
    made();
    return address;
  }

  void release(Memory kind, void* address) override {
    auto lock = arrive(DriverCall::Release);
    machine_->await(lock, device_, nullptr);
    checked(DriverCall::Release, [&] {
      machine_->checkRange(device_, kind, address, 0);
      Allocation& allocation = *machine_->memory.find(address);
      if (allocation.bytes.data() != address) throw Violation("an address is not the start of an allocation");
      AddressSpace::release(allocation);
      if (kind == Memory::Device) usedBytes_ -= allocation.bytes.size();
    });
    gone(DriverCall::Release);
  }

  bool pin(std::span<const std::byte> bytes) override {
    machine_->pinned.add(bytes);
    return true;
  }

  void unpin(std::span<const std::byte> bytes) override { machine_->pinned.remove(bytes); }

  DriverStream* createStream() override {
    const auto lock = enter(DriverCall::CreateStream);
    return make<DriverStream>(machine_->streams);
  }

  void destroyStream(DriverStream* stream) override { destroy<Stream>(DriverCall::DestroyStream, stream); }

  bool idle(DriverStream* stream) override {
    const auto lock = enter(DriverCall::Idle);
    return own<Stream>(DriverCall::Idle, stream).pending.empty();
  }

  void synchronize(DriverStream* stream) override {
    auto lock = arrive(DriverCall::Synchronize);
    machine_->await(lock, device_, &own<Stream>(DriverCall::Synchronize, stream));
    machine_->admit(device_, DriverCall::Synchronize);
  }

  /// The handle itself, for calls of this driver.
  void* nativeStream(DriverStream* stream) override {
    const auto lock = enter(DriverCall::NativeStream);
    return &own<Stream>(DriverCall::NativeStream, stream);
  }

  DriverEvent* createEvent(bool timed) override {
    const auto lock = enter(DriverCall::CreateEvent);
    auto* event = make<DriverEvent>(events_);
    events_.back().timed = timed;
    return event;
  }

  void destroyEvent(DriverEvent* event) override { destroy<Event>(DriverCall::DestroyEvent, event); }

  void record(DriverEvent* handle, DriverStream* stream) override {
    const auto lock = enter(DriverCall::Record);
    auto& event = own<Event>(DriverCall::Record, handle);
    event.time = std::make_shared<Clock::time_point>();
    event.recorded = enqueue(stream, {DriverCall::Record, [time = event.time](const Work&) { *time = Clock::now(); }});
  }

  bool complete(DriverEvent* event) override {
    const auto lock = enter(DriverCall::Complete);
    return own<Event>(DriverCall::Complete, event).recorded.reached();
  }

  void wait(DriverStream* stream, DriverEvent* event) override {
    const auto lock = enter(DriverCall::Wait);
    enqueue(stream, {.kind = DriverCall::Wait, .after = own<Event>(DriverCall::Wait, event).recorded});
  }

  double secondsBetween(DriverEvent* first, DriverEvent* second) override {
    const auto lock = enter(DriverCall::SecondsBetween);
    const auto timeOf = [this](DriverEvent* handle) {
      const auto& event = own<Event>(DriverCall::SecondsBetween, handle);
      checked(DriverCall::SecondsBetween, [&] {
        if (!event.timed || !event.time || !event.recorded.reached()) throw Violation("an event has no time");
      });
      return *event.time;
    };
    return std::chrono::duration<double>(timeOf(second) - timeOf(first)).count();
  }

  void upload(DriverStream* stream, void* destination, const void* source, std::size_t bytes) override {
    const auto lock = enter(DriverCall::Upload);
    checked(DriverCall::Upload, [&] {
      machine_->checkRange(device_, Memory::Device, destination, bytes);
      machine_->checkRange(device_, Memory::Pinned, source, bytes);
    });
    const auto* from = static_cast<const std::byte*>(source);
    auto copy = [=, machine = machine_.get(), device = device_, given = std::vector(from, from + bytes)](const Work&) {
      machine->checkRange(device, Memory::Device, destination, bytes);
      machine->checkRange(device, Memory::Pinned, source, bytes);
      if (bytes != 0 && std::memcmp(source, given.data(), bytes) != 0) {
        throw Violation("the source was changed before it was copied");
      }
      std::memcpy(destination, source, bytes);
    };
    enqueue(stream, {DriverCall::Upload, std::move(copy), {static_cast<const std::byte*>(destination), bytes}});
  }

  void download(DriverStream* stream, void* destination, const void* source, std::size_t bytes) override {
    const auto lock = enter(DriverCall::Download);
    const auto check = [=, machine = machine_.get(), device = device_] {
      machine->checkRange(device, Memory::Pinned, destination, bytes);
      machine->checkRange(device, Memory::Device, source, bytes);
    };
    checked(DriverCall::Download, check);
    const auto copy = [=](const Work&) {
      check();
      copyToHost(destination, source, bytes);
    };
    enqueue(stream, {DriverCall::Download, copy, {static_cast<const std::byte*>(destination), bytes}});
  }

  void fill(DriverStream* stream, void* destination, std::byte value, std::size_t bytes) override {
    const auto lock = enter(DriverCall::Fill);
    checked(DriverCall::Fill, [&] { machine_->checkRange(device_, Memory::Device, destination, bytes); });
    const auto set = [=, machine = machine_.get(), device = device_](const Work&) {
      machine->checkRange(device, Memory::Device, destination, bytes);
      std::memset(destination, std::to_integer<int>(value), bytes);
    };
    enqueue(stream, {DriverCall::Fill, set, {static_cast<const std::byte*>(destination), bytes}});
  }

  void launch(DriverStream* stream, const Launch& launch) override {
    const auto lock = enter(DriverCall::Launch);
    checked(DriverCall::Launch, [&] { checkShape(launch); });
    enqueueKernel(DriverCall::Launch, stream, launch);
  }

  DriverGraph* createGraph(std::span<const Launch> launches) override {
    const auto lock = enter(DriverCall::CreateGraph);
    for (const Launch& launch : launches) checked(DriverCall::CreateGraph, [&] { checkShape(launch); });
    auto* graph = make<DriverGraph>(graphs_);
    graphs_.back().launches.assign(launches.begin(), launches.end());
    return graph;
  }

  void destroyGraph(DriverGraph* graph) override { destroy<Graph>(DriverCall::DestroyGraph, graph); }

  void launchGraph(DriverStream* stream, DriverGraph* handle) override {
    const auto lock = enter(DriverCall::LaunchGraph);
    auto& graph = own<Graph>(DriverCall::LaunchGraph, handle);
    // A graph does not overlap itself, even on another stream.
    graph.lastRun = enqueue(stream, {.kind = DriverCall::LaunchGraph, .after = graph.lastRun});
    for (const Launch& launch : graph.launches) graph.lastRun = enqueueKernel(DriverCall::LaunchGraph, stream, launch);
  }

 private:
  /// Starts a call whose failure comes at its end.
  Machine::Lock arrive(DriverCall kind) {
    threadsDevice() = device_;
    Machine::Lock lock(machine_->mutex);
    if (const auto hook = machine_->hook) {
      lock.unlock();
      hook(kind);
      lock.lock();
    }
    return lock;
  }

  Machine::Lock enter(DriverCall kind) {
    auto lock = arrive(kind);
    machine_->admit(device_, kind);
    return lock;
  }

  template <class Check>
  void checked(DriverCall kind, Check check) {
    try {
      check();
    } catch (const Violation& violation) {
      machine_->noteViolation(device_, kind, violation.what());
      throw;
    }
  }

  void made() {
    ++liveObjects_;
    ++machine_->liveObjects;
  }

  void gone(DriverCall kind) {
    --liveObjects_;
    --machine_->liveObjects;
    machine_->admit(device_, kind);
  }

  template <class Handle, class T>
  Handle* make(std::deque<T>& objects) {
    objects.emplace_back().device = device_;
    made();
    return reinterpret_cast<Handle*>(&objects.back());
  }

  template <class T>
  T& own(DriverCall kind, void* handle) {
    T& object = *static_cast<T*>(handle);
    checked(kind, [&] {
      if (object.destroyed) throw Violation("a handle is used after it was destroyed");
      if (object.device != device_) throw Violation("a handle of device {} is used on the wrong device", object.device);
    });
    return object;
  }

  /// As in CUDA, work that is already enqueued still runs.
  template <class T>
  void destroy(DriverCall kind, void* handle) {
    const auto lock = arrive(kind);
    own<T>(kind, handle).destroyed = true;
    gone(kind);
  }

  Mark enqueue(DriverStream* handle, Work work) {
    auto& stream = own<Stream>(work.kind, handle);
    return machine_->enqueue(stream, std::move(work));
  }

  Mark enqueueKernel(DriverCall kind, DriverStream* stream, const Launch& launch) {
    return enqueue(stream, {kind, [launch, machine = machine_.get(), device = device_](const Work& work) {
                              machine->runKernel(device, launch, work);
                            }});
  }

  std::shared_ptr<Machine> machine_;
  // All of these are guarded by the machine's mutex.
  int device_ = 0;
  std::size_t usedBytes_ = 0;
  std::size_t liveObjects_ = 0;
  std::deque<Event> events_;
  std::deque<Graph> graphs_;
};

}  // namespace
}  // namespace simulated

Simulator::Simulator(SimulatorOptions options) : machine_(std::make_shared<simulated::Machine>(options)) {}

std::unique_ptr<Driver> Simulator::makeDriver() { return std::make_unique<simulated::SimulatedDriver>(machine_); }

int Simulator::currentDevice() { return simulated::threadsDevice(); }

void Simulator::failCall(std::uint64_t spared, Failure failure, std::optional<DriverCall> kind) {
  const std::scoped_lock lock(machine_->mutex);
  machine_->plannedFailure = {spared, failure, kind};
}

bool Simulator::failurePending() const {
  const std::scoped_lock lock(machine_->mutex);
  return machine_->plannedFailure.has_value();
}

void Simulator::hold(DriverCall kind, std::uint64_t count) {
  const std::scoped_lock lock(machine_->mutex);
  machine_->toHold[static_cast<std::size_t>(kind)] = count;
}

void Simulator::letGo() {
  const std::scoped_lock lock(machine_->mutex);
  machine_->letGo();
}

void Simulator::settle() {
  std::unique_lock lock(machine_->mutex);
  machine_->settle(lock);
}

void Simulator::beforeEachCall(std::function<void(DriverCall)> hook) {
  const std::scoped_lock lock(machine_->mutex);
  machine_->hook.swap(hook);
}

std::uint64_t Simulator::calls() const {
  const std::scoped_lock lock(machine_->mutex);
  return std::accumulate(machine_->calls.begin(), machine_->calls.end(), std::uint64_t{0});
}

std::uint64_t Simulator::calls(DriverCall kind) const {
  const std::scoped_lock lock(machine_->mutex);
  return machine_->calls[static_cast<std::size_t>(kind)];
}

unsigned Simulator::blockedThreads() const {
  const std::scoped_lock lock(machine_->mutex);
  return machine_->blockedThreads;
}

std::size_t Simulator::liveObjects() const {
  const std::scoped_lock lock(machine_->mutex);
  return machine_->liveObjects;
}

std::string Simulator::violations() const {
  const std::scoped_lock lock(machine_->mutex);
  return machine_->violations;
}

}  // namespace hitstream
