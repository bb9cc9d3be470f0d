#include "hitstream/framework/EventProcessor.h"

#include <algorithm>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <random>

#include "hitstream/base/Log.h"
#include "hitstream/device/detail/KernelFault.h"
#include "hitstream/framework/InputCut.h"
#include "hitstream/framework/detail/Division.h"
#include "hitstream/framework/detail/Poller.h"
#include "hitstream/framework/detail/Watchdog.h"
#include "hitstream/framework/detail/WorkerPool.h"
#include "hitstream/io/Publication.h"

namespace hitstream {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kSupervisionInterval{50};
/// The y axis of a grid has no more room.
constexpr unsigned kMaxBatchSize = 65535;

double processCpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

template <class Kind>
bool is(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Kind&) {
    return true;
  } catch (...) {
    return false;
  }
}

bool hasEarlierResults(const Schedule::Node& node) {
  return std::ranges::any_of(node.declarations().files, [](const FileUse& file) {
    std::error_code ignored;
    return file.isWritten() && std::filesystem::exists(file.path, ignored);
  });
}

ProcessorOptions checked(ProcessorOptions options) {
  if (options.threads == 0 || options.slots.empty() || options.batchSize == 0 ||
      (options.batchSize > kMaxBatchSize && options.batchSize != kAutomaticBatches)) {
    throw InputError("a job cannot run with {} threads, {} streams and {} events a launch", options.threads,
                     options.slots.size(), options.batchSize);
  }
  return options;
}

}  // namespace

class EventProcessor::Engine {
 public:
  Engine(const Registry& registry, const ModuleList& job, ProcessorOptions options)
      : options_(checked(std::move(options))),
        schedule_(registry, job, slotCount(), options_.menu),
        runners_(slotCount()),
        pool_(options_.threads, slotCount(), [this](unsigned slot) { drive(slot); }),
        poller_(
            slotCount(), [this](unsigned slot, bool thorough) { return waitIsOver(runners_[slot], thorough); },
            [this](unsigned slot) { pool_.enqueue(slot); }) {
    if (options_.share != Share::Whole) division_.emplace(schedule_, options_.share == Share::RangesAndGathering);
    schedule_.begin(options_.rank, options_.slots);
    for (unsigned i = 0; i < slotCount(); ++i) {
      Device& device = *options_.slots[i];
      const auto sharers = static_cast<std::size_t>(std::ranges::count(options_.slots, options_.slots[i]));
      Batching& batching = runners_[i].batching;
      batching = options_.batchSize == kAutomaticBatches ? Batching(device, sharers) : Batching(options_.batchSize);
      // Measured on an H100: spreading gains a quarter with 16 streams, and loses a fifth with 32.
      constexpr std::size_t kMostThatSpread = 16;
      LaunchOptions launch = options_.launch;
      launch.crowded = sharers > kMostThatSpread;
      runners_[i].slot =
          std::make_unique<Slot>(i, device, schedule_, batching.memoryUnits(), launch, options_.monitors);
    }
  }

  const Schedule& schedule() const { return schedule_; }
  RunResult run(const RunLength& length);
  RunResult runRange(const RunLength& length, const std::filesystem::path& folder);
  Tally gather(const std::filesystem::path& folder);
  std::size_t eventsInFlight() const {
    std::size_t events = 0;
    for (const Runner& runner : runners_) events += runner.batching.eventsOf(schedule_.source().meanEventBytes());
    return events;
  }
  std::uint64_t grain() const { return division_ ? division_->grain() : 1; }
  void finish();
  bool renew(const Registry& registry) {
    earlier_ = {};
    return !failure_ && !division_ && schedule_.renew(registry);
  }
  std::optional<Tally> tallySoFar() const {
    if (warmingUp_) return std::nullopt;
    Tally all = earlier_;
    for (const Runner& runner : runners_) all += runner.slot->tallySoFar();
    return all;
  }

 private:
  enum class Wait : std::uint8_t { Nothing, Feed, Device, Drain };

  /// A slot, with what the scheduler knows about it.
  struct alignas(128) Runner {
    std::unique_ptr<Slot> slot;
    std::vector<EventId> taken;
    Batching batching;
    Wait wait = Wait::Nothing;
    /// What stopped the slot's events.
    std::exception_ptr trouble;
    std::atomic<std::uint64_t> finished{0};
    /// Whether no other slot has held memory of this device since the events were started.
    bool alone = false;
    // These two are guarded by mutex_.
    bool active = false;
    bool retired = false;
  };

  unsigned slotCount() const { return static_cast<unsigned>(options_.slots.size()); }

  void drive(unsigned index) noexcept;
  /// Returns true to go on with the same slot, and false once it has been handed to another thread or has stopped.
  bool turn(unsigned index);
  bool recover(unsigned index);
  bool copeWithShortage(unsigned index);
  bool suspend(unsigned index, Wait wait);
  bool waitIsOver(Runner& runner, bool thorough) noexcept;
  /// Returns false if the slot must go on, because events were given back.
  bool deactivate(Runner& runner);
  void fail(const std::exception_ptr& error);
  void supervise();
  void settleMemory();
  [[noreturn]] void throwFailure();

  ProcessorOptions options_;
  Schedule schedule_;
  std::optional<Division> division_;
  std::vector<Runner> runners_;
  std::optional<EventFeed> feed_;
  JobEnd end_;
  bool warmingUp_ = false;
  /// Of the timed runs that have ended.
  Tally earlier_;
  std::atomic<bool> failed_{false};

  std::mutex mutex_;
  std::condition_variable allStopped_;
  unsigned active_ = 0;
  std::exception_ptr failure_;
  std::vector<EventId> inFlightAtFailure_;

  // Last, so that their threads stop before anything that they use is destroyed.
  WorkerPool pool_;
  Poller poller_;
};

RunResult EventProcessor::Engine::run(const RunLength& length) {
  if (failure_) std::rethrow_exception(failure_);
  warmingUp_ = length.warmUp;
  // A source may load its input now.
  feed_.emplace(schedule_, length);
  const double cpuStart = processCpuSeconds();
  std::vector<unsigned> starting;
  for (unsigned i = 0; i < slotCount(); ++i) {
    runners_[i].finished = 0;
    runners_[i].active = !runners_[i].retired;
    if (runners_[i].active) starting.push_back(i);
  }
  active_ = static_cast<unsigned>(starting.size());
  for (const unsigned i : starting) pool_.enqueue(i);
  supervise();

  RunResult result;
  result.seconds = std::chrono::duration<double>(Clock::now() - feed_->start()).count();
  result.cpuSeconds = processCpuSeconds() - cpuStart;
  if (failure_) throwFailure();
  if (length.warmUp) settleMemory();
  for (Runner& runner : runners_) result.tally += runner.slot->takeTally();
  if (!length.warmUp) earlier_ += result.tally;
  result.interrupted = feed_->cutShort();
  if (!division_) end_ = {length.warmUp ? 0 : result.tally.events, result.interrupted};
  return result;
}

void EventProcessor::Engine::settleMemory() {
  if (std::ranges::any_of(runners_, &Runner::retired)) return;
  // Twice, since each must take what the last has learned.
  for (int pass = 0; pass < 2; ++pass) {
    for (Runner& runner : runners_) runner.slot->settle();
  }
  for (const auto& device : options_.slots) {
    for (const Memory kind : {Memory::Device, Memory::Pinned}) device->allocator(kind).reserve();
  }
}

RunResult EventProcessor::Engine::runRange(const RunLength& length, const std::filesystem::path& folder) {
  if (!division_) throw Error("a processor of a whole job cannot run a range");
  division_->beginRange(folder, length.warmUp ? std::nullopt : std::optional(length.first));
  RunResult result = run(length);
  division_->endRange(folder, result.tally);
  // A short range is over before supervise() takes its first look.
  if (options_.progress) options_.progress(result.tally.events);
  return result;
}

Tally EventProcessor::Engine::gather(const std::filesystem::path& folder) {
  if (options_.share != Share::RangesAndGathering) throw Error("this processor is not the one that gathers");
  Tally tally = division_->gather(folder);
  end_.events += tally.events;
  return tally;
}

void EventProcessor::Engine::supervise() {
  Watchdog watchdog(slotCount(), options_.watchdog);
  std::unique_lock lock(mutex_);
  while (!allStopped_.wait_for(lock, kSupervisionInterval, [this] { return active_ == 0; })) {
    lock.unlock();
    try {
      std::uint64_t finished = 0;
      bool busy = false;
      for (unsigned i = 0; i < slotCount(); ++i) {
        const Slot::Whereabouts where = runners_[i].slot->whereabouts();
        watchdog.look(i, where);
        busy = busy || where.event != 0;
        finished += runners_[i].finished.load(std::memory_order_relaxed);
      }
      watchdog.lookAtFeed(finished, busy ? nullptr : feed_->heldBackBy());
      if (options_.progress) options_.progress(finished);
    } catch (...) {
      fail(std::current_exception());
    }
    lock.lock();
  }
}

void EventProcessor::Engine::throwFailure() {
  std::ranges::sort(inFlightAtFailure_, {}, &EventId::ordinal);
  try {
    schedule_.source().failed(inFlightAtFailure_);
  } catch (const std::exception& error) {
    report("The events in flight could not be saved: {}", error.what());
  } catch (...) {
    printLine("The events in flight could not be saved");
  }
  try {
    std::rethrow_exception(failure_);
  } catch (DeviceFault& fault) {
    if (options_.launch.mode != LaunchMode::Synchronous) {
      fault.addNote(
          "A fault of a kernel surfaces in some later call, which may belong to another event or module. "
          "--syncEachLaunch names the guilty kernel.");
    }
    throw;
  }
}

void EventProcessor::Engine::drive(unsigned index) noexcept {
  Runner& runner = runners_[index];
  for (bool more = true; more;) {
    try {
      more = runner.trouble ? recover(index) : turn(index);
    } catch (const OutOfMemory&) {
      runner.trouble = std::current_exception();
    } catch (...) {
      runner.trouble = std::current_exception();
      fail(runner.trouble);
    }
  }
}

bool EventProcessor::Engine::turn(unsigned index) {
  Runner& runner = runners_[index];
  Slot& slot = *runner.slot;
  const bool resumed = std::exchange(runner.wait, Wait::Nothing) == Wait::Device;
  if (!resumed) {
    if (options_.stop != nullptr && *options_.stop) feed_->stop();
    const auto answer = failed_ ? EventFeed::Answer::Ended : feed_->take(runner.batching, runner.taken);
    if (answer == EventFeed::Answer::Later) return suspend(index, Wait::Feed);
    if (answer == EventFeed::Answer::Ended) return !deactivate(runner);
    slot.start(runner.taken);
  } else if (failed_) {
    runner.trouble = std::make_exception_ptr(Error("another event has failed"));
    return true;
  }
  if (slot.advance() == Slot::Progress::Suspended) return suspend(index, Wait::Device);
  feed_->batchEnded();
  runner.finished.fetch_add(runner.taken.size(), std::memory_order_relaxed);

  // A slot that never suspends would keep the others from their turn.
  if (resumed || slotCount() <= options_.threads) return true;
  pool_.enqueue(index);
  return false;
}

bool EventProcessor::Engine::suspend(unsigned index, Wait wait) {
  runners_[index].wait = wait;
  poller_.watch(index, wait == Wait::Device ? Poller::Urgency::High : Poller::Urgency::Low);
  return false;
}

bool EventProcessor::Engine::waitIsOver(Runner& runner, bool thorough) noexcept {
  try {
    if (runner.wait == Wait::Device) return runner.slot->deviceFinished(thorough);
    if (runner.wait == Wait::Drain) return runner.slot->drained();
    if (options_.stop != nullptr && *options_.stop) return true;
    return failed_ || feed_->ready(runner.batching);
  } catch (...) {
    runner.trouble = std::current_exception();
    fail(runner.trouble);
    return true;
  }
}

bool EventProcessor::Engine::recover(unsigned index) {
  Runner& runner = runners_[index];
  if (std::exchange(runner.wait, Wait::Nothing) != Wait::Drain) return suspend(index, Wait::Drain);
  const std::exception_ptr trouble = std::exchange(runner.trouble, nullptr);
  if (!failed_ && runner.slot->canRestart() && (!runner.alone || runner.batching.most() > 1)) {
    return copeWithShortage(index);
  }
  fail(trouble);
  {
    const std::scoped_lock lock(mutex_);
    const auto events = runner.slot->events();
    inFlightAtFailure_.insert(inFlightAtFailure_.end(), events.begin(), events.end());
  }
  runner.slot->abandon();
  return !deactivate(runner);
}

bool EventProcessor::Engine::copeWithShortage(unsigned index) {
  Runner& runner = runners_[index];
  runner.slot->abandon();
  const std::scoped_lock lock(mutex_);
  feed_->giveBack(runner.taken);
  unsigned others = 0;
  for (Runner& other : runners_) {
    if (&other == &runner || &other.slot->device() != &runner.slot->device()) continue;
    if (other.active) {
      ++others;
    } else {
      other.slot->abandon();
      other.retired = true;
    }
  }
  if (others != 0) {
    report("Short of memory on {}: going on with {} of its streams", runner.slot->device().driver().name(), others);
    runner.retired = true;
    runner.active = false;
    --active_;
    return false;
  }
  if (std::exchange(runner.alone, true)) {
    runner.batching.limitTo(std::max(1U, static_cast<unsigned>(runner.taken.size() / 2)));
    runner.slot->shrink(runner.batching.memoryUnits());
    report("Short of memory on {}: going on with {} events a launch", runner.slot->device().driver().name(),
           runner.batching.most());
  }
  return true;
}

bool EventProcessor::Engine::deactivate(Runner& runner) {
  const std::scoped_lock lock(mutex_);
  if (feed_->hasReturned() && !failed_) return false;
  runner.active = false;
  if (--active_ == 0) allStopped_.notify_all();
  return true;
}

void EventProcessor::Engine::fail(const std::exception_ptr& error) {
  const std::scoped_lock lock(mutex_);
  // Other slots may meet a fault before the one that caused it has told of it.
  const bool explains = failure_ && is<KernelFault>(error) && is<DeviceFault>(failure_) && !is<KernelFault>(failure_);
  if (!failure_ || explains) failure_ = error;
  failed_ = true;
}

void EventProcessor::Engine::finish() {
  if (failure_) std::rethrow_exception(failure_);
  const std::string partialFolder = fmt::format("partial-{:08x}", std::random_device()());
  std::exception_ptr cut;
  for (const Schedule::Node& node : schedule_.nodes()) {
    try {
      const bool diverted = (end_.interrupted || cut) && hasEarlierResults(node);
      const Publication publication(diverted ? std::optional(partialFolder) : std::nullopt);
      node.adapter().module().finish(end_);
      publication.tell();
      if (&node.adapter().module() == &schedule_.source()) schedule_.choice().noteIfEmpty();
    } catch (const InputCut&) {
      cut = std::current_exception();
    } catch (const InputError&) {
      if (cut) logMessage(LogLevel::Error, describe(cut));
      throw;
    } catch (...) {
      if (cut) logMessage(LogLevel::Error, describe(cut));
      rethrowWithContext(fmt::format("module '{}'", node.label()));
    }
  }
  if (cut) std::rethrow_exception(cut);
}

EventProcessor::EventProcessor(const Registry& registry, const ModuleList& job, ProcessorOptions options)
    : engine_(std::make_unique<Engine>(registry, job, std::move(options))) {}

EventProcessor::~EventProcessor() = default;

const Schedule& EventProcessor::schedule() const { return engine_->schedule(); }
RunResult EventProcessor::run(const RunLength& length) { return engine_->run(length); }
RunResult EventProcessor::runRange(const RunLength& length, const std::filesystem::path& folder) {
  return engine_->runRange(length, folder);
}
Tally EventProcessor::gather(const std::filesystem::path& folder) { return engine_->gather(folder); }
std::size_t EventProcessor::eventsInFlight() const { return engine_->eventsInFlight(); }
std::optional<Tally> EventProcessor::tallySoFar() const { return engine_->tallySoFar(); }
std::uint64_t EventProcessor::grain() const { return engine_->grain(); }
void EventProcessor::finish() { engine_->finish(); }
bool EventProcessor::renew(const Registry& registry) { return engine_->renew(registry); }

}  // namespace hitstream
