#include "support/simulated/Machine.h"

#include <algorithm>
#include <chrono>

#include "hitstream/base/ByteReader.h"
#include "hitstream/device/HostDriver.h"

namespace hitstream::simulated {
namespace {

constexpr std::array<const char*, kCallKinds> kCallNames{
    "allocate",    "release",      "createStream", "destroyStream", "idle",         "synchronize",    "nativeStream",
    "createEvent", "destroyEvent", "record",       "complete",      "wait",         "secondsBetween", "upload",
    "download",    "fill",         "launch",       "createGraph",   "destroyGraph", "launchGraph"};

/// Now and then the machine pauses, so that work piles up and there is an order to choose.
constexpr std::uint64_t kWorkBetweenPauses = 16;
constexpr std::chrono::microseconds kPause{50};

/// Eight bytes of a kernel's arguments, read as if they were a pointer.
struct Word {
  const void* address;
};

const char* nameOf(DriverCall kind) { return kCallNames[static_cast<std::size_t>(kind)]; }

void checkOwner(const Allocation& allocation, int device) {
  if (allocation.freed) throw Violation("memory is used after it was freed");
  if (allocation.device != device)
    throw Violation("memory of device {} is used on the wrong device", allocation.device);
}

}  // namespace

bool Mark::reached() const {
  return stream == nullptr || stream->pending.empty() || stream->pending.front().number > number;
}

Machine::Machine(SimulatorOptions chosen) : options(chosen), random_(chosen.seed), thread_([this] { serve(); }) {}

Machine::~Machine() {
  {
    const std::scoped_lock lock(mutex);
    stopping_ = true;
  }
  workArrived_.notify_one();
  thread_.join();
}

Mark Machine::enqueue(Stream& stream, Work work) {
  std::uint64_t& count = toHold[static_cast<std::size_t>(work.kind)];
  work.held = count != 0;
  if (work.held) --count;
  work.number = ++lastNumber_;
  stream.pending.push_back(std::move(work));
  workArrived_.notify_one();
  return end(stream);
}

void Machine::await(Lock& lock, int device, const Stream* stream) {
  const auto through = [&, number = lastNumber_](const Stream& other) {
    return other.device != device || (stream != nullptr && &other != stream) || Mark{&other, number}.reached();
  };
  ++blockedThreads;
  workDone_.wait(lock, [&] { return std::ranges::all_of(streams, through); });
  --blockedThreads;
}

void Machine::settle(Lock& lock) {
  workDone_.wait(lock, [this] { return runnable().empty(); });
}

void Machine::letGo() {
  toHold.fill(0);
  for (Stream& stream : streams) {
    for (Work& work : stream.pending) work.held = false;
  }
  workArrived_.notify_one();
}

void Machine::fault(int device, const std::string& cause) {
  if (faults[device].empty()) faults[device] = cause;
  for (Stream& stream : streams) {
    if (stream.device == device) stream.pending.clear();
  }
  workArrived_.notify_one();
  workDone_.notify_all();
}

void Machine::admit(int device, DriverCall kind) {
  ++calls[static_cast<std::size_t>(kind)];
  if (plannedFailure && plannedFailure->kind.value_or(kind) == kind && plannedFailure->spared-- == 0) {
    const Simulator::Failure failure = plannedFailure->failure;
    plannedFailure.reset();
    if (failure == Simulator::Failure::Once) throw Error("{} failed on demand", nameOf(kind));
    fault(device, "it failed on demand");
  }
  if (!faults[device].empty()) throw DeviceFault("{} found a fault of the device: {}", nameOf(kind), faults[device]);
}

void Machine::noteViolation(int device, DriverCall kind, const std::string& text) {
  violations += fmt::format("{} on device {}: {}\n", nameOf(kind), device, text);
}

void Machine::checkRange(int device, Memory kind, const void* start, std::size_t bytes) {
  if (kind == Memory::Pinned && pinned.holding({static_cast<const std::byte*>(start), bytes}) != nullptr) return;
  const Allocation* allocation = memory.find(start);
  if (allocation == nullptr || allocation->kind != kind) {
    throw Violation("an address is not in {} memory", kind == Memory::Device ? "device" : "pinned");
  }
  checkOwner(*allocation, device);
  const auto offset = static_cast<std::size_t>(static_cast<const std::byte*>(start) - allocation->bytes.data());
  if (bytes > allocation->bytes.size() - offset) throw Violation("{} bytes reach beyond their allocation", bytes);
}

void Machine::checkArgument(int device, const void* address, const Work& work) {
  const Allocation* allocation = memory.find(address);
  if (allocation == nullptr) return;
  checkOwner(*allocation, device);
  const auto fillsIt = [&](const Work& other) {
    const std::less<> below;
    return other.number < work.number && !below(address, other.target.data()) &&
           below(address, other.target.data() + other.target.size());
  };
  for (const Stream& stream : streams) {
    if (std::ranges::any_of(stream.pending, fillsIt)) throw Violation("memory is used before it is filled");
  }
}

void Machine::runKernel(int device, const Launch& launch, const Work& work) {
  const std::size_t callSize = launch.kernel->callSize;
  const auto* arguments = static_cast<const std::byte*>(launch.calls);
  try {
    checkRange(device, Memory::Device, arguments, callSize * launch.events);
    checkArgument(device, arguments, work);
    for (std::size_t at = 0; options.checkArguments && at < callSize * launch.events; at += sizeof(void*)) {
      // The last word of a call may be nothing but padding.
      if ((at + sizeof(void*)) % callSize == 0) continue;
      checkArgument(device, loadUnaligned<Word>(arguments + at).address, work);
    }
  } catch (const Violation&) {
    rethrowWithContext(fmt::format("kernel {}", launch.kernel->name));
  }
  runOnHost(launch);
}

std::vector<Stream*> Machine::runnable() {
  std::vector<Stream*> result;
  for (Stream& stream : streams) {
    if (stream.pending.empty()) continue;
    if (!stream.pending.front().held && stream.pending.front().after.reached()) result.push_back(&stream);
  }
  return result;
}

Stream& Machine::choose(std::vector<Stream*> candidates) {
  const auto isCopy = [](const Stream* stream) { return !stream->pending.front().target.empty(); };
  if (random_() % 4 != 0 && !std::ranges::all_of(candidates, isCopy)) std::erase_if(candidates, isCopy);
  if (random_() % 2 == 0) return *candidates[random_() % candidates.size()];
  return *std::ranges::max(candidates, {}, [](const Stream* stream) { return stream->pending.front().number; });
}

void Machine::runFirst(Stream& stream) {
  const Work work = std::move(stream.pending.front());
  stream.pending.pop_front();
  try {
    if (work.run) work.run(work);
  } catch (const Violation& violation) {
    noteViolation(stream.device, work.kind, violation.what());
    fault(stream.device, violation.what());
  } catch (const std::exception& error) {
    fault(stream.device, error.what());
  } catch (...) {
    fault(stream.device, "an exception of unknown type");
  }
  workDone_.notify_all();
}

void Machine::serve() {
  Lock lock(mutex);
  while (!stopping_) {
    auto candidates = runnable();
    if (candidates.empty()) {
      workArrived_.wait(lock);
    } else if (random_() % kWorkBetweenPauses == 0) {
      lock.unlock();
      std::this_thread::sleep_for(kPause);
      lock.lock();
    } else {
      runFirst(choose(std::move(candidates)));
    }
  }
}

}  // namespace hitstream::simulated
