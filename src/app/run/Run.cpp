#include "app/run/Run.h"

#include <cmath>
#include <csignal>

#include "app/run/Devices.h"
#include "app/run/Latencies.h"
#include "app/run/NvtxRanges.h"
#include "app/run/Signals.h"
#include "app/run/StandardJob.h"
#include "app/run/Timing.h"
#include "base/Log.h"
#include "device/Profiler.h"
#include "framework/EventProcessor.h"

namespace hitstream {
namespace {

constexpr int kFailed = 1;
constexpr int kEventsRefused = 2;
constexpr int kSignalled = 128;

RunLength timedLength(const Options& options) {
  RunLength length{options.maxEvents};
  if (options.runForMinutes) length.time = std::chrono::minutes(*options.runForMinutes);
  return length;
}

void announce(const Options& options, const Source& source, std::size_t slots) {
  const auto events = options.maxEvents ? options.maxEvents : source.size();
  std::string length = events ? fmt::format("{} events", *events) : "all events";
  if (options.runForMinutes) length = fmt::format("for about {} minutes", *options.runForMinutes);
  report("Processing {},{} with {} concurrent events and {} threads.", length,
         options.warmupEvents != 0 ? fmt::format(" after {} events of warm up,", options.warmupEvents) : "",
         slots * options.eventsPerLaunch, options.threads);
}

void summarise(const RunResult& result, const Schedule& schedule) {
  const Tally& tally = result.tally;
  for (std::size_t i = 0; i < tally.passed.size(); ++i) {
    const Schedule::Node& node = schedule.nodes()[i];
    if (!node.worker().isFilter()) continue;
    report("Filter '{}': {} of {} events passed", node.label(), tally.passed[i], tally.passed[i] + tally.rejected[i]);
  }
  if (tally.refused != 0) report("{} of {} events were refused for being beyond a limit", tally.refused, tally.events);
  if (result.interrupted) {
    report("Interrupted by {} after {} events, which the outputs hold in full",
           stopSignal() == SIGINT ? "SIGINT" : "SIGTERM", tally.events);
  }
}

void reportThroughput(const RunResult& result, unsigned threads) {
  // The clock is given to the microsecond, and must not read 0.
  const double seconds = std::max(1.0, std::round(result.seconds * 1e6)) / 1e6;
  report("Processed {} events in {:e} seconds, throughput {:g} events/s, CPU usage per thread: {:.1f}%",
         result.tally.events, seconds, static_cast<double>(result.tally.events) / seconds,
         100 * result.cpuSeconds / seconds / threads);
}

RunResult process(const Options& options, const Devices& devices) {
  Registry registry;
  registry.loadDirectory(Registry::standardDirectory());

  const std::size_t slots = devices.slots.size();
  Timing timing(slots);
  Latencies latencies(slots);
  NvtxRanges ranges(slots);
  ProcessorOptions setup{options.threads, devices.slots, options.eventsPerLaunch, {options.launchMode, options.timing}};
  if (options.timing) setup.monitors = {&timing, &latencies};
  if (profiler::attached()) setup.monitors.push_back(&ranges);
  setup.watchdog = std::chrono::duration<double>(options.watchdogSeconds);
  setup.stop = &catchStopSignals();

  EventProcessor processor(registry, standardJob(options), setup);
  announce(options, processor.schedule().source(), slots);
  if (options.warmupEvents != 0) processor.run({.events = options.warmupEvents, .warmUp = true});
  RunResult result = processor.run(timedLength(options));
  processor.finish();
  summarise(result, processor.schedule());
  if (options.timing) {
    timing.print(result.tally.events);
    const Latencies::Summary latency = latencies.summary();
    report("Latency of an event: median {:.0f} us, 99th percentile {:.0f} us, maximum {:.0f} us", 1e6 * latency.median,
           1e6 * latency.percentile99, 1e6 * latency.maximum);
  }
  return result;
}

int run(const Options& options) {
  const Devices devices = startDevices(options);
  const RunResult result = process(options, devices);
  for (const auto& device : devices.all) device->shutDown();
  reportThroughput(result, options.threads);
  if (result.interrupted) return kSignalled + stopSignal();
  return result.tally.refused != 0 ? kEventsRefused : 0;
}

}  // namespace

int runProgram(Program program, int argc, const char* const* argv) noexcept {
  try {
    const auto options = parseOptions(program, argc, argv);
    return options ? run(*options) : 0;
  } catch (const JobFailed& failure) {
    // The reference's words, which scripts may look for.
    report("\n----------\nCaught std::runtime_error\n{}", failure.what());
  } catch (...) {
    printLine(describe(std::current_exception()));
  }
  return kFailed;
}

}  // namespace hitstream
