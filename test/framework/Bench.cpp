#include "framework/Bench.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <numeric>
#include <thread>

#include "framework/Kernels.h"
#include "hitstream/framework/state/OrderedSink.h"
#include "support/Places.h"

namespace hitstream::test {

void Crash::onHost(const KernelContext& /*context*/) const { throw Error("an illegal address"); }

namespace {

using Values = Span<const std::uint32_t>;
using Copies = List<std::uint32_t>;
using Total = Span<std::uint64_t>;

/// How the modules reach the test that runs.
struct Stage {
  void note(std::vector<std::uint64_t> Outcome::* list, const EventId& event) {
    const std::scoped_lock lock(mutex);
    if (!event.warmUp) (outcome.*list).push_back(event.number);
  }

  void noteWrongResult(const EventId& event) {
    const std::scoped_lock lock(mutex);
    outcome.damage += fmt::format("event {} has a wrong result\n", event.number);
  }

  const Script& script;
  std::uint64_t period;
  std::mutex mutex{};
  Outcome outcome{};
};

Stage*& stage() {
  static Stage* current = nullptr;
  return current;
}

std::uint32_t weightOf(std::uint64_t version) { return static_cast<std::uint32_t>(10 + version); }

void announce(const Module& module, const char* function, Step& step) {
  stage()->script.atStep(module.label() + '.' + function, step);
}

struct Numbers : Source {
  Writes<Values> values = output("values");
  std::uint64_t pass = parameter<std::uint32_t>("pass", 10, {});

  std::optional<std::uint64_t> size() const override {
    return stage()->script.supply ? std::nullopt : std::optional(pass);
  }
  Supply supply() const override { return stage()->script.supply ? stage()->script.supply() : Source::supply(); }
  std::optional<std::uint64_t> meanEventBytes() const override { return stage()->script.eventBytes; }
  void begin() override { stage()->script.inSource("begin", 0); }
  bool admits(std::uint64_t ordinal) const override {
    stage()->script.inSource("admits", ordinal);
    return true;
  }
  EventId identify(std::uint64_t ordinal) const override {
    stage()->script.inSource("identify", ordinal);
    return {ordinal + 1, ordinal % pass};
  }
  void produce(Step& step) const {
    announce(*this, "produce", step);
    const auto number = static_cast<std::uint32_t>(step.event().number);
    const auto upload = step.upload<std::uint32_t>(1 + number % 7);
    for (std::uint32_t i = 0; i < upload.host.size(); ++i) upload.host[i] = number + i;
    step.put(values, upload.device);
  }
  void retire(const EventId& event) const override {
    stage()->note(&Outcome::retired, event);
    stage()->script.inSource("retire", event.ordinal);
  }
  void failed(std::span<const EventId> events) override {
    auto& numbers = stage()->outcome.failed.emplace_back();
    for (const EventId& event : events) numbers.push_back(event.number);
    stage()->script.inSource("failed", 0);
  }
  void finish(const JobEnd& end) override {
    stage()->outcome.ends.push_back(end);
    stage()->script.inSource("finish", 0);
  }
};

struct WeightTable : Module {
  static constexpr std::uint64_t kVersions = 40;

  Provides<Weights> weights = provided();
  std::uint32_t size = parameter<std::uint32_t>("size", 100, {});
  std::uint32_t period = parameter<std::uint32_t>("period", 0, {});

  void begin() override {
    for (std::uint64_t version = 0; version < (period != 0 ? kVersions : 1); ++version) {
      weights.set({std::vector(size, weightOf(version))}, 1 + version * period);
    }
  }
};

struct ObservingWeightTable : WeightTable {
  void produce(Step& step) const { announce(*this, "produce", step); }
};

struct Repeater : Module {
  Reads<Values> values = input("values");
  Writes<Copies> copies = output("copies");
  Capacity space = capacity("copies", "maxCopies", 1000, 1000);
  std::uint32_t estimate = parameter<std::uint32_t>("estimate", 100, {});

  void produce(Step& step) const {
    announce(*this, "produce", step);
    const Room room = step.room(space, estimate);
    const auto times = static_cast<std::uint32_t>(step.event().number % 4);
    step.launch(Blocks{}, Repeat{step.get(values), step.put(copies, step.list<std::uint32_t>(room.size)), room, times});
  }
};

struct Totaller : Module {
  Reads<Copies> copies = input("copies");
  Needs<Weights> weights = condition();
  Writes<std::uint64_t> total = output("total");

  Pending<Total> acquire(Step& step) const {
    announce(*this, "acquire", step);
    const Total sum = step.allocate<std::uint64_t>(1);
    step.launch(Blocks{}, Weigh{step.get(copies), step.get(weights), sum});
    return step.download(sum);
  }
  void produce(Step& step, Arrived<Total> sum) const {
    announce(*this, "produce", step);
    step.put(total, (*sum)[0]);
  }
};

struct Doubler : Module {
  Reads<std::uint64_t> total = input("total");
  Writes<Total> doubled = output("doubled");

  void produce(Step& step) const {
    announce(*this, "produce", step);
    const auto upload = step.upload<std::uint64_t>(1);
    upload.host[0] = step.get(total);
    step.launch(Blocks{}, AddTwice{upload.device, step.put(doubled, step.zeroed<std::uint64_t>(1))});
  }
};

struct Filter : Module {
  Reads<std::uint64_t> total = input("total");

  bool produce(Step& step) const {
    announce(*this, "produce", step);
    return step.event().number % 3 != 0;
  }
};

struct Collector : Module {
  Reads<Copies> copies = input("copies");
  Reads<Total> doubled = input("doubled");

  std::tuple<Pending<Copies>, Pending<Total>> acquire(Step& step) const {
    announce(*this, "acquire", step);
    return {step.download(copies), step.download(doubled)};
  }
  void produce(Step& step, Arrived<Copies> list, Arrived<Total> sum) const {
    announce(*this, "produce", step);
    const std::uint64_t number = step.event().number;
    const std::uint64_t weight = weightOf(stage()->period != 0 ? (number - 1) / stage()->period : 0);
    std::vector<std::uint64_t> expected(copiesOf(number));
    std::uint64_t total = weight;
    for (std::size_t i = 0; i < expected.size(); ++i) total += weight * (expected[i] = number + i / (number % 4));
    if ((*sum)[0] != 2 * total || !std::ranges::equal(*list, expected)) stage()->noteWrongResult(step.event());
    stage()->note(&Outcome::collected, step.event());
  }
  void skip(Step& step, Skipped why) const {
    announce(*this, "skip", step);
    stage()->note(why == Skipped::Refused ? &Outcome::refused : &Outcome::rejected, step.event());
  }
};

struct Echo : Module {
  std::uint32_t size = parameter<std::uint32_t>("size", 100000, {});

  std::vector<std::uint32_t> valuesOf(const EventId& event) const {
    std::vector<std::uint32_t> values(size * (event.number % 3));
    std::iota(values.begin(), values.end(), static_cast<std::uint32_t>(event.number));
    return values;
  }
  Pending<Span<std::uint32_t>> acquire(Step& step) const {
    const auto values = valuesOf(step.event());
    const auto upload = step.upload<std::uint32_t>(static_cast<std::uint32_t>(values.size()));
    std::ranges::copy(values, upload.host.begin());
    return step.download(upload.device);
  }
  void produce(Step& step, Arrived<Span<std::uint32_t>> values) const {
    if (!std::ranges::equal(*values, valuesOf(step.event()))) stage()->noteWrongResult(step.event());
  }
};

struct Writer : Module {
  std::uint32_t window = parameter<std::uint32_t>("window", 4, {});
  std::unique_ptr<OrderedSink<std::uint64_t>> sink;

  void begin() override { sink = std::make_unique<OrderedSink<std::uint64_t>>(window, stage()->script.write); }
  bool admits(std::uint64_t ordinal) const override { return sink->admits(ordinal); }
  void produce(Step& step) const { sink->submit(step.event().ordinal, step.event().number); }
  void skip(Step& step, Skipped /*why*/) const { sink->submit(step.event().ordinal, std::nullopt); }
  void finish(const JobEnd& /*end*/) override { sink->finish(); }
};

/// What is written to standard output while `action`, which must not throw, runs.
std::string printedBy(const std::function<void()>& action) {
  const TemporaryDirectory directory;
  std::FILE* file = std::fopen((directory / "printed").c_str(), "w");
  const int original = dup(STDOUT_FILENO);
  if (file == nullptr || std::fflush(stdout) != 0 || dup2(fileno(file), STDOUT_FILENO) < 0) {
    throw Error("cannot redirect standard output");
  }
  action();
  if (dup2(original, STDOUT_FILENO) < 0 || close(original) != 0 || std::fclose(file) != 0) {
    throw Error("cannot restore standard output");
  }
  return readText(directory / "printed");
}

}  // namespace

std::string Outcome::flaws(std::uint64_t events) const {
  std::string text = damage + description;
  auto seen = collected;
  seen.insert(seen.end(), rejected.begin(), rejected.end());
  seen.insert(seen.end(), refused.begin(), refused.end());
  std::ranges::sort(seen);
  if (seen != numbersUpTo(events)) text += fmt::format("{} events were seen, not each of {}\n", seen.size(), events);
  if (retired != numbersUpTo(events)) text += fmt::format("{} events were retired\n", retired.size());
  if (result.tally.events != events) text += fmt::format("{} events were counted\n", result.tally.events);
  if (ends.size() != 1 || ends[0].events != events) text += "finish() was not told of all events, once\n";
  return text;
}

Bench::Bench(Platform platform, unsigned threads, unsigned slots, AllocatorOptions allocator,
             SimulatorOptions simulation)
    : simulator(simulation), job{{"Numbers", "source"}, {"WeightTable", "weights"}, {"Repeater", "repeat"},
                                 {"Totaller", "total"}, {"Doubler", "twice"},       {"Collector", "collect"}} {
  registry.add<Numbers>("Numbers", "");
  registry.add<WeightTable>("WeightTable", "");
  registry.add<ObservingWeightTable>("ObservingWeightTable", "");
  registry.add<Repeater>("Repeater", "");
  registry.add<Totaller>("Totaller", "");
  registry.add<Doubler>("Doubler", "");
  registry.add<Filter>("Filter", "");
  registry.add<Collector>("Collector", "");
  registry.add<Echo>("Echo", "");
  registry.add<Writer>("Writer", "");
  options.threads = threads;
  addSlots(platform, slots, allocator);
}

void Bench::addSlots(Platform platform, unsigned slots, AllocatorOptions allocator) {
  options.slots.insert(options.slots.end(), slots, makeDevice(platform, simulator, allocator));
}

ModuleConfig& Bench::config(const std::string& label) { return *std::ranges::find(job, label, &ModuleConfig::label); }

void Bench::set(const std::string& label, const std::string& parameter, std::int64_t value) {
  config(label).parameters.set(parameter, value);
}

void Bench::insertBefore(const std::string& label, ModuleConfig module) {
  job.insert(std::ranges::find(job, label, &ModuleConfig::label), std::move(module));
}

Outcome Bench::run(std::uint64_t events) {
  return runWith([events](EventProcessor& processor) { return processor.run({events}); });
}

Outcome Bench::runWith(const std::function<RunResult(EventProcessor&)>& process) {
  Stage current{script, 0};
  for (const ModuleConfig& module : job) current.period += module.parameters.get<std::uint64_t>("period", 0);
  stage() = &current;
  Outcome& outcome = current.outcome;
  outcome.printed = printedBy([&] {
    try {
      {
        EventProcessor processor(registry, job, options);
        outcome.result = process(processor);
        outcome.memory = options.slots.front()->allocator(Memory::Device).statistics();
        processor.finish();
      }
      for (const auto& device : options.slots) device->shutDown();
    } catch (const std::exception& error) {
      outcome.error = error.what();
      outcome.description = describe(std::current_exception());
    }
    options.slots.clear();
  });
  stage() = nullptr;
  outcome.damage += simulator.violations();
  if (const auto leaks = simulator.liveObjects(); leaks != 0) outcome.damage += fmt::format("{} leaks\n", leaks);
  for (auto* list : {&outcome.collected, &outcome.rejected, &outcome.refused, &outcome.retired}) {
    std::ranges::sort(*list);
  }
  return std::move(outcome);
}

std::vector<std::uint64_t> numbersUpTo(std::uint64_t last, const std::function<bool(std::uint64_t)>& chosen) {
  std::vector<std::uint64_t> numbers;
  for (std::uint64_t number = 1; number <= last; ++number) {
    if (!chosen || chosen(number)) numbers.push_back(number);
  }
  return numbers;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

}  // namespace hitstream::test
