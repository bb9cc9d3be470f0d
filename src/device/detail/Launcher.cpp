#include "hitstream/device/detail/Launcher.h"

#include <algorithm>
#include <mutex>

#include "hitstream/base/Error.h"
#include "hitstream/device/detail/KernelFault.h"

namespace hitstream {
namespace {

constexpr std::size_t kMaxKnownSequences = 16;
constexpr std::uint32_t kMaxBlocks = 0x7fffffff;
constexpr std::uint32_t kMaxThreads = 1024;

/// Makes sure that the device is sound, and that no other kernel runs until the lock is released. A fault surfaces on
/// every queue, so only then can it be blamed on the next kernel.
std::unique_lock<std::mutex> runAlone(const Queue& queue) {
  static constinit std::mutex turn;
  std::unique_lock lock(turn);
  queue.driver().synchronize(queue.stream());
  return lock;
}

}  // namespace

void Launcher::check(const KernelInfo& kernel, std::uint32_t blocks) const {
  if (blocks == 0 || blocks > kMaxBlocks || kernel.threads == 0 || kernel.threads > kMaxThreads) {
    throw Error("kernel {} cannot be launched with {} blocks of {} threads", kernel.name, blocks, kernel.threads);
  }
  const bool onGpu = queue_.driver().backend() == Backend::Cuda;
  if (onGpu ? kernel.deviceEntry == nullptr : kernel.hostEntry == nullptr) {
    throw Error("kernel {} has no traversal for the {}", kernel.name, onGpu ? "GPU" : "CPU");
  }
}

void Launcher::run(std::span<const Launch> sequence) {
  if (options_.mode == LaunchMode::Graph && !options_.timed) {
    if (DriverGraph* graph = graphFor(sequence)) {
      queue_.driver().launchGraph(queue_.stream(), graph);
      return;
    }
  }
  for (const Launch& launch : sequence) runDirectly(launch);
}

void Launcher::runDirectly(const Launch& launch) {
  const bool synchronous = options_.mode == LaunchMode::Synchronous && !queue_.driver().isHost();
  const auto lock = synchronous ? runAlone(queue_) : std::unique_lock<std::mutex>();
  const auto context = [&] { return fmt::format("kernel {} of module '{}'", launch.kernel->name, launch.origin); };
  try {
    if (options_.timed) {
      Fence begin = queue_.record(true);
      queue_.driver().launch(queue_.stream(), launch);
      measurements_.push_back({launch, std::move(begin), queue_.record(true)});
    } else {
      queue_.driver().launch(queue_.stream(), launch);
    }
    if (synchronous) queue_.driver().synchronize(queue_.stream());
  } catch (const DeviceFault& fault) {
    if (synchronous) throw KernelFault("{}: {}", context(), fault.what());
    // Naming this kernel would blame it for an earlier one.
    throw;
  } catch (...) {
    rethrowWithContext(context());
  }
}

DriverGraph* Launcher::graphFor(std::span<const Launch> sequence) {
  const auto found =
      std::ranges::find_if(known_, [&](const Known& known) { return std::ranges::equal(known.sequence, sequence); });
  if (found == known_.end()) {
    if (known_.size() == kMaxKnownSequences) known_.pop_back();
    known_.insert(known_.begin(), {{sequence.begin(), sequence.end()}, nullptr});
    return nullptr;
  }
  std::rotate(known_.begin(), found, found + 1);
  Known& known = known_.front();
  if (!known.graph) {
    known.graph.reset(queue_.driver().createGraph(sequence), [queue = queue_](DriverGraph* graph) {
      queue.context().attempt([&](Driver& driver) { driver.destroyGraph(graph); });
    });
  }
  return known.graph.get();
}

void Launcher::takeTimes(const std::function<void(const KernelTime&)>& take) {
  for (const auto& [launch, begin, end] : measurements_) {
    take({launch.kernel, launch.origin, launch.events, end.secondsSince(begin)});
  }
  measurements_.clear();
}

}  // namespace hitstream
