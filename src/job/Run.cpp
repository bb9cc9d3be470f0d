#include "hitstream/job/Run.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "hitstream/base/Log.h"
#include "hitstream/job/Assembly.h"
#include "hitstream/job/ExitStatus.h"
#include "hitstream/job/Instruments.h"
#include "hitstream/job/JobPaths.h"
#include "hitstream/job/JobText.h"
#include "hitstream/job/ProgressBar.h"
#include "hitstream/job/Signals.h"
#include "hitstream/ranges/Launch.h"
#include "hitstream/ranges/RangedJob.h"

namespace hitstream {
namespace {

/// For an exception that nothing can catch: oneTBB starts threads from its own, and throws there if it cannot.
[[noreturn]] void exitOnUncaught() {
  static std::mutex first;
  const std::scoped_lock lock(first);
  if (!std::current_exception()) std::abort();
  setLogSink({});
  printLine(describe(std::current_exception()));
  printLine("The job cannot go on. If it is short of threads or memory, lower --numberOfThreads.");
  std::_Exit(kFailed);
}

/// One job, from its plugins to its last module's finish(), with whatever watches it.
class Execution {
 public:
  /// `trace` and `json` may be null.
  Execution(const Options& options, const Devices& devices, Trace* trace, JsonSummary* json)
      : options_(options), devices_(devices), json_(json), instruments_(options, devices, trace, json) {}

  RunResult run() {
    Registry registry;
    loadPlugins(registry, options_.job.plugins);
    const Job job = assembleJob(registry, options_).modules;
    refuseFileClashes(options_, registry, job);
    EventProcessor processor(registry, job, processorOptions());
    announce(processor.schedule().choice());
    if (options_.warmupEvents != 0) runWithProgress(processor, {.events = options_.warmupEvents, .warmUp = true});
    RunLength length{options_.maxEvents};
    if (options_.runForMinutes) length.time = std::chrono::minutes(*options_.runForMinutes);
    RunResult result = runWithProgress(processor, length);
    instruments_.record();
    if (json_ != nullptr) {
      json_->addSpeed(result, options_.threads);
      json_->addOutcome(result.tally, processor.schedule());
    }
    processor.finish();
    reportOutcome(result, processor.schedule());
    instruments_.print(result, result.tally.events);
    return result;
  }

 private:
  ProcessorOptions processorOptions() {
    ProcessorOptions setup = instruments_.processorOptions();
    if (ProgressBar::wanted()) setup.progress = [this](std::uint64_t finished) { bar_->show(finished); };
    return setup;
  }

  void announce(const EventChoice& source) const {
    const auto events = options_.maxEvents ? options_.maxEvents : source.size();
    std::string length = events ? fmt::format("{} events", *events) : "all events";
    if (options_.runForMinutes) length = fmt::format("for about {} minutes", *options_.runForMinutes);
    reportStart(length, options_.warmupEvents, devices_.slots.size() * options_.eventsPerLaunch, options_.threads);
  }

  RunResult runWithProgress(EventProcessor& processor, const RunLength& length) {
    bar_.emplace(length.warmUp ? "Warm-up " : "", length.events ? length.events : processor.schedule().choice().size(),
                 length.time ? std::optional(length.time->count()) : std::nullopt);
    RunResult result = processor.run(length);
    bar_.reset();
    return result;
  }

  const Options& options_;
  const Devices& devices_;
  JsonSummary* json_;
  Instruments instruments_;
  std::optional<ProgressBar> bar_;
};

int dump(const Options& options) {
  Registry registry;
  loadPlugins(registry, options.job.plugins);
  const AssembledJob job = assembleJob(registry, options);
  printLine(dumpJob(Schedule(registry, job.modules, 1), options.job, job.data));
  if (std::ferror(stdout) == 0) return 0;
  static_cast<void>(std::fputs("Error: cannot write the job to standard output\n", stderr));
  return kFailed;
}

/// The trace and the JSON summary are written after a failure too, when they are wanted most.
int run(const Options& options) {
  refuseFileClashes(options);
  std::optional<JsonSummary> json;
  if (!options.json.empty()) json.emplace(options);
  std::optional<Trace> trace;
  std::optional<RunResult> result;
  int status = kFailed;
  std::string error;
  try {
    const Devices devices = startDevices(options);
    if (!options.trace.empty()) trace.emplace(options.trace, devices.slots.size());
    const RunResult finished = Execution(options, devices, trace ? &*trace : nullptr, json ? &*json : nullptr).run();
    for (const auto& device : devices.all) device->shutDown();
    status = finished.tally.refused != 0 ? kEventsRefused : 0;
    if (finished.interrupted) status = kSignalled + stopSignal();
    result = finished;
  } catch (const FileClash&) {
    throw;
  } catch (...) {
    error = reportFailure();
  }
  if (trace) trace->write();
  if (json) json->write(status, error);
  if (result) reportThroughput(*result, options.threads);
  return status;
}

}  // namespace

int runProgram(Program program, int argc, const char* const* argv) noexcept {
  // A reader that leaves early, such as head, must not cost the job its results.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  std::set_terminate(exitOnUncaught);
  try {
    const auto options = parseOptions(program, argc, argv);
    if (!options) return 0;
    if (options->dumpConfig) return dump(*options);
    if (!options->ranges.mpi && options->shard.empty()) warnOfOtherRanks();
    if (options->ranges.wanted()) return runInRanges(*options);
    if (options->ranges.events != 0) throw InputError("--rangeEvents needs --mpi, --resume or --checkpoint");
    return run(*options);
  } catch (...) {
    printLine(describe(std::current_exception()));
  }
  return kFailed;
}

}  // namespace hitstream
