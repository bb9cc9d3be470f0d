#include "hitstream/job/detail/Report.h"

#include <algorithm>

#include "hitstream/base/Log.h"
#include "hitstream/job/detail/Signals.h"

namespace hitstream::job {

void reportStart(const std::string& length, std::uint64_t warmUpEvents, std::size_t concurrentEvents,
                 unsigned threads) {
  report("Processing {},{} with {} concurrent events and {} threads.", length,
         warmUpEvents != 0 ? fmt::format(" after {} events of warm up,", warmUpEvents) : "", concurrentEvents, threads);
}

std::string reportFailure() {
  try {
    throw;
  } catch (const JobFailed& failure) {
    // The reference's words, which scripts may look for.
    logMessage(LogLevel::Error, fmt::format("\n----------\nCaught std::runtime_error\n{}", failure.what()));
    return failure.what();
  } catch (...) {
    std::string text = describe(std::current_exception());
    logMessage(LogLevel::Error, text);
    return text;
  }
}

void reportOutcome(const RunResult& result, const Schedule& schedule) {
  const Tally& tally = result.tally;
  for (std::size_t i = 0; i < tally.passed.size(); ++i) {
    const Schedule::Node& node = schedule.nodes()[i];
    if (!node.adapter().isFilter() || i == schedule.gate()) continue;
    report("Filter '{}': {} of {} events passed", node.label(), tally.passed[i], tally.passed[i] + tally.rejected[i]);
  }
  if (tally.refused != 0) report("{} of {} events were refused for being beyond a limit", tally.refused, tally.events);
  if (result.interrupted) {
    report("Interrupted by {} after {} events, which the outputs hold in full", signalName(stopSignal()), tally.events);
  }
}

void reportTrigger(const TriggerSummary& trigger) {
  constexpr std::string_view kSelected = "(selected)";
  std::size_t width = kSelected.size();
  for (const auto& path : trigger.paths) width = std::max(width, path.name.size());
  const double scale = trigger.inputRate.value_or(100);
  const auto rateOf = [&](const TriggerSummary::Rate& rate) {
    return fmt::format("{:>10} {:>12.6g} {:>10.3g}", rate.count, scale * rate.share, scale * rate.error);
  };
  report("Paths, of {} events{}:", trigger.events,
         trigger.inputRate ? fmt::format(" at an input rate of {:.10g} Hz", scale) : "");
  report("  {:<{}} {:>10} {:>12} {:>10} {:>10} {:>8}  {}", "path", width, "events",
         trigger.inputRate ? "rate (Hz)" : "share (%)", "error", "alone", "prescale", "overlaps");
  for (const auto& path : trigger.paths) {
    std::string overlaps;
    for (std::size_t i = 0; i < path.overlaps.size(); ++i) {
      if (path.overlaps[i] == 0 || &trigger.paths[i] == &path) continue;
      overlaps += fmt::format("{}{} {}", overlaps.empty() ? "  " : ", ", trigger.paths[i].name, path.overlaps[i]);
    }
    report("  {:<{}} {} {:>10} {:>8}{}", path.name, width, rateOf(path.taken), path.alone, path.prescale, overlaps);
  }
  report("  {:<{}} {}", kSelected, width, rateOf(trigger.selected));
}

void reportResources(const Summary& summary, std::uint64_t events) {
  constexpr double kMebibyte = 1 << 20;
  report("{:<24} {:>14} {:>14} {:>10}", "Allocator", "from cache", "from driver", "peak MiB");
  for (const auto& [name, statistics, inWarmUp] : summary.pools) {
    report("  {:<22} {:14} {:14} {:10.1f}", name, statistics.reuses, statistics.driverAllocations,
           static_cast<double>(statistics.peakBytes) / kMebibyte);
  }
  report("Attempts redone with more room: {}, in {} events", summary.redone, events);
}

void reportThroughput(const Summary& summary) {
  report("Processed {} events in {:e} seconds, throughput {:g} events/s, CPU usage per thread: {:.1f}%", summary.events,
         summary.seconds, summary.throughput(), summary.cpuPercentPerThread());
}

}  // namespace hitstream::job
