#include "hitstream/framework/detail/Slot.h"

#include <algorithm>
#include <optional>

#include "hitstream/base/Log.h"

namespace hitstream {
namespace {

Tally emptyTally(const Schedule& schedule) {
  const std::vector<std::uint64_t> zeros(schedule.nodes().size());
  return {0, 0, 0, zeros, zeros, PathCounts(schedule.menu() != nullptr ? schedule.menu()->paths().size() : 0)};
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  events += other.events;
  refused += other.refused;
  redone += other.redone;
  passed.resize(other.passed.size());
  rejected.resize(other.rejected.size());
  for (std::size_t i = 0; i < passed.size(); ++i) {
    passed[i] += other.passed[i];
    rejected[i] += other.rejected[i];
  }
  paths += other.paths;
  return *this;
}

enum class Slot::State : std::uint8_t {
  Waiting,
  Acquired,  ///< produce is due: after a download, or, for an observer, once the event is final
  Done,
  Declined,  ///< done, as a filter that did not pass the event
  Hidden,    ///< behind a filter that rejected the event
};

/// One event of the batch, with how far each module has come.
class Slot::Passage : public Step {
 public:
  Passage(BatchResources& resources, unsigned slot, const Schedule& schedule)
      : Step(resources, slot, schedule.productCount()), states(schedule.nodes().size()) {
    for (std::size_t i = 0; i < states.size(); ++i) acquired.emplace_back(nullptr, nullptr);
  }

  using Step::assign;
  using Step::decide;
  using Step::discard;
  using Step::grow;
  using Step::has;
  using Step::overflow;
  using Step::setOrigin;
  using Step::takeAwaited;

  void forget() {
    for (Boxed& value : acquired) value.reset();
    clear();
    std::ranges::fill(states, State::Waiting);
  }

  std::vector<State> states;
  std::vector<Boxed> acquired;
  /// Why the event is refused. It outlasts attempts.
  std::optional<std::string> refusal;
  /// Whether a module with outputs, or a filter, waits for a download.
  bool unfinished = false;
};

Slot::Slot(unsigned index, Device& device, const Schedule& schedule, unsigned batchSize, LaunchOptions options,
           std::span<Monitor* const> monitors)
    : index_(index),
      schedule_(schedule),
      options_(options),
      monitors_(monitors),
      batch_(device, batchSize, options),
      tally_(emptyTally(schedule)) {}

Slot::~Slot() = default;

void Slot::start(std::span<const EventId> events) {
  events_.assign(events.begin(), events.end());
  recorders_.clear();
  while (passages_.size() < events.size()) {
    passages_.push_back(std::make_unique<Passage>(batch_.resources(), index_, schedule_));
  }
  for (std::size_t i = 0; i < events.size(); ++i) {
    passages_[i]->assign(events[i]);
    passages_[i]->refusal.reset();
    recorders_.push_back(passages_[i].get());
  }
  begun_ = suspended_ = observed_ = false;
  currentEvent_.store(events.front().number, std::memory_order_relaxed);
  for (Monitor* monitor : monitors_) monitor->eventsBegan(index_, events_);
  if (events.size() > 1) schedule_.source().prefetch(events_);
}

void Slot::beginAttempt() {
  for (std::size_t i = 0; i < events_.size(); ++i) {
    passages_[i]->forget();
    passages_[i]->unfinished = !passages_[i]->refusal;
  }
  try {
    batch_.reset(recorders_);
  } catch (...) {
    rethrowForDevice();
  }
  begun_ = true;
}

Slot::Progress Slot::advance() {
  if (std::exchange(suspended_, false)) {
    for (Monitor* monitor : monitors_) monitor->resumed(index_);
  }
  const auto passages = std::span(passages_).first(events_.size());
  while (true) {
    if (!begun_ || handleOverflows()) beginAttempt();
    if (observed_) break;
    if (std::ranges::any_of(passages, [](const auto& passage) { return passage->unfinished; })) {
      for (const auto& passage : passages) runReadySteps(*passage);
    } else {
      observed_ = true;
      for (const auto& passage : passages) observe(*passage);
    }
    if (submit()) return Progress::Suspended;
  }
  end();
  return Progress::Finished;
}

void Slot::runReadySteps(Passage& passage) {
  if (!std::exchange(passage.unfinished, false)) return;
  const auto nodes = schedule_.nodes();
  // All that an observer can give is a condition, which it does before the first event.
  const auto hasGiven = [&](unsigned other) {
    return passage.states[other] == State::Done || passage.states[other] == State::Declined ||
           nodes[other].isObserver();
  };
  for (unsigned i = 0; i < nodes.size() && !passage.refusal; ++i) {
    const Schedule::Node& node = nodes[i];
    State& state = passage.states[i];
    if (!node.adapter().seesEvents()) state = State::Done;
    if (state == State::Waiting) {
      if (!std::ranges::all_of(node.after, hasGiven)) continue;
      state = State::Acquired;
      if (node.adapter().hasAcquire()) runStep(passage, i, true);
      if (passage.takeAwaited()) {
        passage.unfinished = passage.unfinished || !node.isObserver();
        continue;
      }
    }
    if (state != State::Acquired || node.isObserver() || passage.refusal) continue;
    state = State::Done;
    runStep(passage, i, false);
  }
  if (passage.refusal) passage.unfinished = false;
}

void Slot::runStep(Passage& passage, unsigned module, bool isAcquire) {
  const Schedule::Node& node = schedule_.nodes()[module];
  const StepInfo info{index_, passage.event(), module, node.label(), isAcquire};
  passage.setOrigin(node.label().c_str());
  currentEvent_.store(passage.event().number, std::memory_order_relaxed);
  setWhereabouts(node.label().c_str());
  for (Monitor* monitor : monitors_) monitor->stepBegan(info);
  const auto endStep = [&] {
    for (Monitor* monitor : monitors_) monitor->stepEnded(info);
    setWhereabouts(nullptr);
  };
  try {
    callModule(passage, module, isAcquire);
  } catch (...) {
    // The job may go on, if this is a shortage of memory.
    endStep();
    rethrowWithContext(fmt::format("event {}, module '{}'", passage.event().number, node.label()));
  }
  endStep();
}

void Slot::callModule(Passage& passage, unsigned module, bool isAcquire) {
  const Schedule::Node& node = schedule_.nodes()[module];
  try {
    if (isAcquire) {
      passage.acquired[module] = node.adapter().acquire(passage);
    } else if (passage.refusal || passage.states[module] == State::Hidden) {
      node.adapter().skip(passage, passage.refusal ? Skipped::Refused : Skipped::Rejected);
    } else {
      callProduce(passage, module);
    }
  } catch (const EventRefused& refusal) {
    if (observed_) throw Error("an observer's produce() is too late to refuse an event: {}", refusal.what());
    passage.refusal = fmt::format("by module '{}': {}", node.label(), refusal.what());
    passage.discard();
  }
}

void Slot::callProduce(Passage& passage, unsigned module) {
  const Schedule::Node& node = schedule_.nodes()[module];
  if (module == schedule_.gate()) decidePaths(passage);
  const bool passes = node.adapter().produce(passage, passage.acquired[module].get());
  const bool hides = !passes && !node.onPath;
  if (!passes) passage.states[module] = State::Declined;
  if (hides) std::fill(passage.states.begin() + module + 1, passage.states.end(), State::Hidden);
  if (passage.takeAwaited()) throw Error("a download must be asked for in acquire(), not in produce()");
  for (const Port* output : node.outputs) {
    if (hides || passage.has(*output)) continue;
    throw Error("the output '{}' was not put{}", output->name, passes ? "" : ", as a filter on a path always must");
  }
}

void Slot::decidePaths(Passage& passage) const {
  const std::vector<Path>& paths = schedule_.menu()->paths();
  const auto hasPassed = [&](unsigned filter) { return passage.states[filter] == State::Done; };
  Decisions decisions;
  for (std::size_t i = 0; i < paths.size() && !passage.refusal; ++i) {
    decisions[i] =
        std::ranges::all_of(schedule_.filtersOf(i), hasPassed) && passage.event().number % paths[i].prescale == 0;
  }
  passage.decide(decisions);
}

void Slot::observe(Passage& passage) {
  // The gate may have been hidden, or the event refused behind it.
  if (schedule_.menu() != nullptr) decidePaths(passage);
  if (passage.refusal) report("Event {} is refused {}", passage.event().number, *passage.refusal);
  const auto nodes = schedule_.nodes();
  for (unsigned i = 0; i < nodes.size(); ++i) {
    if (nodes[i].isObserver() && nodes[i].adapter().seesEvents()) runStep(passage, i, false);
  }
}

bool Slot::submit() {
  try {
    suspended_ = batch_.submit(recorders_);
  } catch (...) {
    rethrowForDevice();
  }
  if (suspended_) {
    for (Monitor* monitor : monitors_) monitor->suspended(index_);
  }
  return suspended_;
}

bool Slot::deviceFinished(bool thorough) {
  try {
    if (batch_.finished()) return true;
    if (thorough) batch_.checkHealth();
    return false;
  } catch (...) {
    rethrowForDevice();
  }
}

bool Slot::handleOverflows() {
  bool redo = false;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    Passage& passage = *passages_[i];
    const EventStatus* status = passage.overflow();
    if (status == nullptr || passage.refusal) continue;
    if (observed_) throw Error("event {}: a kernel of an observer's produce() ran out of room", passage.event().number);
    if (std::ranges::all_of(status->needed, [](std::uint32_t needed) { return needed == 0; })) {
      // Another attempt would go the same way, for ever.
      throw Error("event {}: a kernel ran out of room, but asked for none", passage.event().number);
    }
    for (const auto& [capacity, node] : schedule_.capacities()) {
      try {
        if (status->needed[capacity->id] != 0) passage.grow(*capacity, status->needed[capacity->id]);
      } catch (const EventRefused& refusal) {
        passage.refusal = fmt::format("by module '{}': {}", node->label(), refusal.what());
        passage.unfinished = false;
      }
    }
    if (!passage.refusal) {
      redo = true;
      const std::scoped_lock lock(tallyMutex_);
      ++tally_.redone;
    }
  }
  return redo;
}

void Slot::count(const Passage& passage) {
  const std::scoped_lock lock(tallyMutex_);
  ++tally_.events;
  if (passage.refusal) {
    ++tally_.refused;
    return;
  }
  const auto nodes = schedule_.nodes();
  for (unsigned module = 0; module < nodes.size(); ++module) {
    const State state = passage.states[module];
    if (state == State::Declined) ++tally_.rejected[module];
    if (state == State::Done && nodes[module].adapter().isFilter()) ++tally_.passed[module];
  }
  if (schedule_.menu() != nullptr) tally_.paths.add(passage.decisions());
}

void Slot::end() {
  if (options_.timed) {
    batch_.resources().launcher.takeTimes([this](const KernelTime& time) {
      for (Monitor* monitor : monitors_) monitor->kernelRan(index_, time);
    });
  }
  for (std::size_t i = 0; i < events_.size(); ++i) {
    count(*passages_[i]);
    passages_[i]->forget();
  }
  for (Monitor* monitor : monitors_) monitor->eventsEnded(index_, events_);
  retire();
  currentEvent_.store(0, std::memory_order_relaxed);
  setWhereabouts(nullptr);
}

void Slot::retire() {
  // After a failure the source is asked for the events that are left here, so these must not include a retired one.
  auto next = events_.begin();
  try {
    while (next != events_.end()) schedule_.source().retire(*next++);
  } catch (...) {
    const std::uint64_t number = std::prev(next)->number;
    events_.erase(events_.begin(), next);
    rethrowWithContext(fmt::format("event {}, module '{}'", number, schedule_.source().label()));
  }
  events_.clear();
}

void Slot::abandon() {
  for (const auto& passage : passages_) passage->forget();
  batch_.resources().launcher.discardTimes();
  batch_.releaseMemory();
  events_.clear();
  currentEvent_.store(0, std::memory_order_relaxed);
  setWhereabouts(nullptr);
}

void Slot::rethrowForDevice() {
  std::string context = fmt::format("event {}", events_.front().number);
  if (events_.size() > 1) context = fmt::format("events {} to {}", events_.front().number, events_.back().number);
  if (const std::string origins = batch_.origins(); !origins.empty()) context += ", device work of " + origins;
  rethrowWithContext(context);
}

Tally Slot::takeTally() {
  const std::scoped_lock lock(tallyMutex_);
  return std::exchange(tally_, emptyTally(schedule_));
}

Tally Slot::tallySoFar() const {
  const std::scoped_lock lock(tallyMutex_);
  return tally_;
}

void Slot::setWhereabouts(const char* module) {
  if (module != nullptr) currentModule_.store(module, std::memory_order_relaxed);
  inStep_.store(module != nullptr, std::memory_order_relaxed);
  ticks_.store(ticks_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

Slot::Whereabouts Slot::whereabouts() const {
  return {ticks_.load(std::memory_order_relaxed), currentEvent_.load(std::memory_order_relaxed),
          currentModule_.load(std::memory_order_relaxed), inStep_.load(std::memory_order_relaxed)};
}

}  // namespace hitstream
