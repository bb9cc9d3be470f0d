#include "hitstream/job/Job.h"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "hitstream/base/FileStamp.h"
#include "hitstream/base/Log.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/job/detail/Assembly.h"
#include "hitstream/job/detail/Clashes.h"
#include "hitstream/job/detail/Devices.h"
#include "hitstream/job/detail/Instruments.h"
#include "hitstream/job/detail/JobText.h"
#include "hitstream/job/detail/ProgressBar.h"
#include "hitstream/job/detail/Report.h"

namespace hitstream::job {
namespace {

/// GPUs count in the order in which the job uses them.
std::vector<Summary::Pool> poolsOf(const Devices& devices) {
  std::vector<Summary::Pool> pools;
  for (std::size_t i = 0; i < devices.all.size(); ++i) {
    const Device& device = *devices.all[i];
    const std::string name = device.driver().backend() == Backend::Cpu ? "cpu" : fmt::format("gpu{}", i);
    pools.push_back({name, device.allocator(Memory::Device).statistics()});
    const AllocatorStatistics pinned = device.allocator(Memory::Pinned).statistics();
    if (pinned.driverAllocations != 0) pools.push_back({name + "Pinned", pinned});
  }
  return pools;
}

std::vector<Summary::ModuleFigures> figuresOf(const Tally& tally, const Schedule& schedule) {
  std::vector<Summary::ModuleFigures> modules;
  for (std::size_t i = 0; i < schedule.nodes().size(); ++i) {
    const Schedule::Node& node = schedule.nodes()[i];
    const auto* own = dynamic_cast<const HasFigures*>(&node.adapter().module());
    const auto* counter = dynamic_cast<const CountsErrors*>(&node.adapter().module());
    Figures figures = own != nullptr ? own->figures() : Figures{};
    if (own == nullptr && counter != nullptr) figures = counter->errorsSoFar();
    if (i == schedule.gate() || (own == nullptr && figures.empty() && !node.adapter().isFilter())) continue;
    if (node.adapter().isFilter() && i < tally.passed.size()) {
      figures.insert(figures.end(), {{"passed", figure(tally.passed[i])}, {"rejected", figure(tally.rejected[i])}});
    }
    modules.push_back({node.label(), std::move(figures)});
  }
  return modules;
}

/// What tells whether the files that a job reads have changed.
std::vector<std::optional<FileStamp>> stampsOf(const std::vector<UsedFile>& files) {
  std::vector<std::optional<FileStamp>> stamps;
  for (const UsedFile& file : files) {
    if (!file.use.isWritten()) stamps.push_back(stampOf(file.use.path));
  }
  return stamps;
}

void refuseTooManyEvents(std::uint64_t streams, unsigned eventsPerLaunch) {
  constexpr std::uint64_t kMostInFlight = 65536;
  if (eventsPerLaunch == kAutomaticBatches || streams * eventsPerLaunch <= kMostInFlight) return;
  throw InputError("{} streams of {} events are more than the {} events that can be in flight", streams,
                   eventsPerLaunch, kMostInFlight);
}

/// The bounds of a shard follow from `jobEvents`, so it has no other length.
void refuseShardWithLength(const Schedule& plan) {
  for (const Schedule::Node& node : plan.nodes()) {
    const ParameterInfo* shard = node.declarations().findParameter("shard");
    if (shard == nullptr || shard->about.bearing != Bearing::Events || shard->value.as<std::string>("").empty())
      continue;
    throw InputError("{}: a shard that is not given by --shard takes neither --maxEvents nor --runForMinutes",
                     node.declarations().config.places.at("shard"));
  }
}

}  // namespace

struct Job::State {
  /// The tables of one label, by the ordinal and number of their events.
  struct Collection {
    std::mutex mutex;
    std::map<std::pair<std::uint64_t, std::uint64_t>, Table> byEvent;
  };

  unsigned threads() const { return description.threadCount(); }
  unsigned streams() const { return description.streams.value_or(0) != 0 ? *description.streams : threads(); }
  void resetSummary() { summary = {.threads = threads(), .eventsPerLaunch = description.eventsPerLaunch.value_or(1)}; }

  std::vector<UsedFile> callersFiles() const {
    std::vector<UsedFile> files = settings.files;
    for (const std::string& file : description.files) files.push_back({"--config", {FileUse::Kind::Aid, file}});
    if (!settings.json.empty()) files.push_back({"--json", {FileUse::Kind::Report, settings.json}});
    if (!settings.trace.empty()) files.push_back({"--trace", {FileUse::Kind::Report, settings.trace}});
    return files;
  }

  /// The modules have made their directories by now. Another job may have finished since the outputs were checked.
  EventProcessor& withOutputsLocked(const std::vector<UsedFile>& used) {
    if (settings.share == Share::Ranges) return processor.value();
    std::deque<OutputLock> taken = lockOutputs(used);
    checkOutputs(used);
    locks = std::move(taken);
    return processor.value();
  }

  void showStatus() {
    std::optional<Snapshot> now = instruments->status->look(*processor);
    if (!now) return;
    now->pools = poolsOf(devices);
    if (settings.rank.count > 1) now->rank = settings.rank.index;
    printLine(jsonOf(*now));
  }

  Description description;
  Settings settings;
  Summary summary{};
  GivenEvents given{};
  std::map<std::string, Collection> collections{};

  Registry registry{};
  Assembled assembled{};
  /// Empty once the description has changed.
  std::optional<Schedule> plan{};
  Devices devices{};
  std::optional<Instruments> instruments{};
  std::optional<ProgressBar> bar{};
  /// Whether the processor's modules have finished, so that it may be renewed.
  bool finished = false;
  /// When they began.
  std::vector<std::optional<FileStamp>> stamps{};
  /// From start() until the run has ended.
  std::deque<OutputLock> locks{};
  /// Last, since it uses all the rest.
  std::optional<EventProcessor> processor{};
};

Job::Job(const std::filesystem::path& file, Settings settings) : Job(readJobFile(file), std::move(settings)) {}

Job::Job(Description description, Settings settings) : state_(new State{std::move(description), std::move(settings)}) {
  state_->resetSummary();
}

Job::Job(Job&&) noexcept = default;
Job& Job::operator=(Job&&) noexcept = default;
Job::~Job() = default;

const Description& Job::description() const { return state_->description; }
const Settings& Job::settings() const { return state_->settings; }
Registry& Job::registry() { return state_->registry; }
Summary& Job::summary() { return state_->summary; }
GivenEvents& Job::givenEvents() { return state_->given; }

void Job::overlay(const Description& later) {
  const unsigned streams = state_->streams();
  state_->processor.reset();
  state_->plan.reset();
  state_->description.overlay(later);
  if (state_->streams() != streams) close();
}

void Job::set(const std::string& key, Setting value) { overlay(changeOf(key, {std::move(value)}, key)); }

void Job::unset(const std::string& key) {
  if (key == "job.select") {
    state_->description.select.reset();
    return overlay({});
  }
  const Edit named = editOf(key, {key}, key);
  if (!named.type.empty() || !named.before.empty()) throw InputError("{}: this key can only be set", key);
  for (Edit& edit : state_->description.edits) {
    if (edit.label != named.label) continue;
    std::erase_if(edit.parameters, [&](const auto& entry) { return named.parameters.contains(entry.first); });
    std::erase_if(edit.inputs, [&](const auto& entry) { return named.inputs.contains(entry.first); });
    std::erase_if(edit.outputs, [&](const auto& entry) { return named.outputs.contains(entry.first); });
  }
  overlay({});
}

void Job::replaceSource(const std::string& type, const std::string& label) {
  std::vector<Edit>& edits = state_->description.edits;
  const Edit wanted{.type = type, .outputs = {{"product", label}}};
  const auto isGiven = [](const Edit& edit) { return edit.label.empty() && !edit.type.empty(); };
  const auto earlier = std::ranges::find_if(edits, isGiven);
  const bool same = earlier != edits.end() && earlier->type == type && earlier->outputs == wanted.outputs;
  // The bounds of a shard depend on the events.
  if (same && state_->processor && !state_->processor->schedule().choice().selection().sharded()) return;
  std::erase_if(edits, isGiven);
  edits.insert(edits.begin(), wanted);
  overlay({});
}

void Job::collect(const std::string& label) {
  const auto [entry, isNew] = state_->collections.try_emplace(label);
  if (!isNew) return;
  const auto keep = [&collection = entry->second](const EventId& event, const Table& table) {
    Table copy = table;
    const std::scoped_lock lock(collection.mutex);
    collection.byEvent.emplace(std::pair(event.ordinal, event.number), std::move(copy));
  };
  if (label != Menu::kTable || description().paths.empty()) return watch<Table>(label, keep);
  const std::string type = fmt::format("watcher{}", registry().entries().size());
  registry().add<DecisionWatcher>(type, "hands a program the decisions",
                                  [keep](auto& watcher) { watcher.take = keep; });
  overlay({.additions = {{.label = type, .type = type}}});
}

const Schedule& Job::plan() {
  State& state = *state_;
  if (!state.plan) {
    loadPlugins(state.registry, state.description.plugins);
    state.assembled = assemble(state.registry, state.description);
    state.plan.emplace(state.registry, state.assembled.modules, 1, state.assembled.menu);
  }
  return *state.plan;
}

const std::string& Job::dataDirectory() {
  plan();
  return state_->assembled.data;
}

std::vector<UsedFile> Job::files() {
  std::vector<UsedFile> files = state_->callersFiles();
  for (const Schedule::Node& node : plan().nodes()) {
    for (const FileUse& use : node.declarations().files)
      files.push_back({fmt::format("module '{}'", node.label()), use});
  }
  return files;
}

std::string Job::dump() { return dumpJob(plan(), description(), dataDirectory()); }

const std::vector<std::shared_ptr<Device>>& Job::devices() {
  State& state = *state_;
  if (state.devices.all.empty()) {
    state.devices = startDevices(state.settings, state.streams());
    state.instruments.emplace(state.settings, state.devices.slots.size());
  }
  return state.devices.all;
}

EventProcessor& Job::start(const Length& length) {
  State& state = *state_;
  const Settings& settings = state.settings;
  state.locks.clear();
  state.resetSummary();
  refuseTooManyEvents(std::uint64_t{state.streams()} + settings.cpuStreams, state.summary.eventsPerLaunch);
  devices();
  state.summary.backend = state.devices.all.front()->driver().backend() == Backend::Cpu ? "cpu" : "cuda";
  state.summary.streams = state.devices.slots.size();
  state.instruments->reset();
  for (auto& entry : state.collections) entry.second.byEvent.clear();
  if (length.events || length.minutes) refuseShardWithLength(plan());
  const std::vector<UsedFile> used = files();
  refuseClashes(used);
  if (settings.share != Share::Ranges) checkOutputs(used);
  const auto stamps = stampsOf(used);
  const bool sameFiles = std::exchange(state.stamps, stamps) == stamps;
  if (std::exchange(state.finished, false) && sameFiles && state.processor && state.processor->renew(state.registry)) {
    return state.withOutputsLocked(used);
  }
  ProcessorOptions options{.threads = state.summary.threads,
                           .slots = state.devices.slots,
                           .batchSize = state.summary.eventsPerLaunch,
                           .launch = {settings.launchMode, settings.timing},
                           .monitors = state.instruments->monitors(),
                           .watchdog = std::chrono::duration<double>(settings.watchdogSeconds),
                           .stop = settings.stop,
                           .progress = settings.progress,
                           .share = settings.share,
                           .rank = settings.rank,
                           .menu = state.assembled.menu};
  if (settings.progressBar && ProgressBar::wanted()) {
    options.progress = [&state](std::uint64_t finished) { state.bar->show(finished); };
  }
  if (state.instruments->status) {
    options.progress = [&state, others = options.progress](std::uint64_t finished) {
      if (others) others(finished);
      state.showStatus();
    };
  }
  state.processor.emplace(state.registry, state.assembled.modules, std::move(options));
  return state.withOutputsLocked(used);
}

RunResult Job::process(const RunLength& length) {
  State& state = *state_;
  if (state.settings.progressBar) {
    state.bar.emplace(length.warmUp ? "Warm-up " : "",
                      length.events ? length.events : state.processor->schedule().choice().size(),
                      length.time ? std::optional(length.time->count()) : std::nullopt);
  }
  if (state.instruments->status) state.instruments->status->reset();
  RunResult result = state.processor->run(length);
  state.bar.reset();
  return result;
}

Result Job::run(const Length& length) {
  const EventProcessor& processor = start(length);
  // A failure must release them too.
  const std::deque<OutputLock> locks = std::exchange(state_->locks, {});
  const Summary& summary = state_->summary;
  const auto events = length.events ? length.events : processor.schedule().choice().size();
  std::string text = events ? fmt::format("{} events", *events) : "all events";
  if (length.minutes) text = fmt::format("for about {} minutes", *length.minutes);
  reportStart(text, length.warmUpEvents, processor.eventsInFlight(), summary.threads);

  if (length.warmUpEvents != 0) process({.events = length.warmUpEvents, .warmUp = true});
  const std::vector<Summary::Pool> warm = poolsOf(state_->devices);
  RunLength timed{length.events};
  if (length.minutes) timed.time = std::chrono::minutes(*length.minutes);
  const RunResult whole = process(timed);
  noteSpeed(whole, summary.threads);
  for (const Summary::Pool& pool : warm) {
    std::ranges::find(state_->summary.pools, pool.name, &Summary::Pool::name)->fromDriverInWarmUp =
        pool.statistics.driverAllocations;
  }
  finish(whole, whole.tally.events);

  Result result{summary, {}};
  for (auto& [label, collection] : state_->collections) {
    Collected& all = result.tables[label];
    for (auto& tables = collection.byEvent; !tables.empty(); tables.erase(tables.begin())) {
      all.append(tables.begin()->first.second, tables.begin()->second);
    }
  }
  return result;
}

void Job::noteSpeed(const RunResult& timed, unsigned allThreads) {
  Summary& summary = state_->summary;
  summary.known = Summary::Known::Speed;
  summary.events = timed.tally.events;
  // The clock is given to the microsecond, and must not read 0.
  summary.seconds = std::max(1.0, std::round(timed.seconds * 1e6)) / 1e6;
  summary.cpuSeconds = timed.cpuSeconds;
  summary.allThreads = std::max(1U, allThreads);
  summary.interrupted = timed.interrupted;
  summary.latency = state_->instruments->latencies.summary();
  summary.pools = poolsOf(state_->devices);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  summary.peakResidentBytes = std::int64_t{usage.ru_maxrss} * 1024;
}

void Job::finish(const RunResult& whole, std::uint64_t ownEvents) {
  State& state = *state_;
  const std::deque<OutputLock> locks = std::exchange(state.locks, {});
  Summary& summary = state.summary;
  summary.known = Summary::Known::Outcome;
  summary.refused = whole.tally.refused;
  summary.redone = whole.tally.redone;
  summary.modules = figuresOf(whole.tally, state.processor->schedule());
  if (state.assembled.menu) summary.trigger.emplace(whole.tally, state.processor->schedule());
  const auto began = std::chrono::steady_clock::now();
  checkOutputs(files());
  state.processor->finish();
  state.finished = true;
  summary.finishSeconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();

  reportOutcome(whole, state.processor->schedule());
  if (summary.trigger) reportTrigger(*summary.trigger);
  if (state.settings.stats) reportResources(summary, whole.tally.events);
  if (!state.instruments->timing) return;
  state.instruments->timing->print(ownEvents);
  report("Latency of an event: median {:.0f} us, 99th percentile {:.0f} us, maximum {:.0f} us",
         1e6 * summary.latency.median, 1e6 * summary.latency.percentile99, 1e6 * summary.latency.maximum);
}

void Job::checkReports() const {
  const std::vector<UsedFile> files = state_->callersFiles();
  refuseClashes(files);
  checkOutputs(files);
  for (const UsedFile& report : {UsedFile{"--json", {FileUse::Kind::Report, settings().json}},
                                 UsedFile{"--trace", {FileUse::Kind::Report, settings().trace}}}) {
    const std::filesystem::path& path = report.use.path;
    if (path.empty()) continue;
    // Nothing makes their directories.
    if (!std::filesystem::is_directory(std::filesystem::absolute(path).parent_path())) {
      throw InputError("cannot write {}: there is no such directory", path.string());
    }
    refuseForeignFile(report);
  }
}

void Job::writeReports(int exitStatus, const std::string& error) const {
  const State& state = *state_;
  if (state.instruments && state.instruments->trace) state.instruments->trace->write(state.settings.trace);
  if (state.settings.json.empty()) return;
  OutputFile file(state.settings.json);
  file.write(jsonOf(state.summary, state.settings.program, exitStatus, error));
  file.commit();
}

void Job::close() {
  state_->processor.reset();
  state_->locks.clear();
  const Devices devices = std::exchange(state_->devices, {});
  for (const auto& device : devices.all) device->shutDown();
}

}  // namespace hitstream::job
