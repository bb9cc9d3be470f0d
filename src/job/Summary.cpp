#include "hitstream/job/Summary.h"

#include <sys/resource.h>

#include <cmath>

#include "hitstream/base/Log.h"
#include "hitstream/base/Version.h"
#include "hitstream/job/JobText.h"
#include "hitstream/job/Signals.h"

namespace hitstream {
namespace {

using Members = std::vector<std::pair<std::string, std::string>>;

constexpr double kMebibyte = 1 << 20;

/// The clock is given to the microsecond, and must not read 0.
double secondsOf(const RunResult& result) { return std::max(1.0, std::round(result.seconds * 1e6)) / 1e6; }
double throughputOf(const RunResult& result) { return static_cast<double>(result.tally.events) / secondsOf(result); }
double cpuPercentOf(const RunResult& result, unsigned threads) {
  return 100 * result.cpuSeconds / secondsOf(result) / threads;
}

struct Pool {
  std::string name;
  AllocatorStatistics statistics;
};

/// GPUs count in the order in which the job uses them.
std::vector<Pool> poolsOf(const Devices& devices) {
  std::vector<Pool> pools;
  for (std::size_t i = 0; i < devices.all.size(); ++i) {
    const Device& device = *devices.all[i];
    const std::string name = device.driver().backend() == Backend::Cpu ? "cpu" : fmt::format("gpu{}", i);
    pools.push_back({name, device.allocator(Memory::Device).statistics()});
    const AllocatorStatistics pinned = device.allocator(Memory::Pinned).statistics();
    if (pinned.driverAllocations != 0) pools.push_back({name + "Pinned", pinned});
  }
  return pools;
}

std::int64_t peakResidentBytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} * 1024;
}

Members membersOf(const Figures& figures) {
  Members members;
  for (const auto& [key, value] : figures) {
    const auto* real = std::get_if<double>(&value);
    members.emplace_back(key, real != nullptr && !std::isfinite(*real) ? "null" : valueText(value));
  }
  return members;
}

std::string objectOf(const Members& members, const char* separator = ", ") {
  std::string text;
  for (const auto& [key, value] : members) text += (text.empty() ? "" : separator) + literal(key) + ": " + value;
  return '{' + text + '}';
}

}  // namespace

void reportStart(const std::string& length, std::uint64_t warmupEvents, std::size_t concurrentEvents,
                 unsigned threads) {
  report("Processing {},{} with {} concurrent events and {} threads.", length,
         warmupEvents != 0 ? fmt::format(" after {} events of warm up,", warmupEvents) : "", concurrentEvents, threads);
}

std::string reportFailure() {
  try {
    throw;
  } catch (const JobFailed& failure) {
    // The reference's words, which scripts may look for.
    report("\n----------\nCaught std::runtime_error\n{}", failure.what());
    return failure.what();
  } catch (...) {
    std::string text = describe(std::current_exception());
    printLine(text);
    return text;
  }
}

void reportOutcome(const RunResult& result, const Schedule& schedule) {
  const Tally& tally = result.tally;
  for (std::size_t i = 0; i < tally.passed.size(); ++i) {
    const Schedule::Node& node = schedule.nodes()[i];
    if (!node.adapter().isFilter()) continue;
    report("Filter '{}': {} of {} events passed", node.label(), tally.passed[i], tally.passed[i] + tally.rejected[i]);
  }
  if (tally.refused != 0) report("{} of {} events were refused for being beyond a limit", tally.refused, tally.events);
  if (result.interrupted) {
    report("Interrupted by {} after {} events, which the outputs hold in full", signalName(stopSignal()), tally.events);
  }
}

void reportResources(const RunResult& result, const Devices& devices) {
  report("{:<24} {:>14} {:>14} {:>10}", "Allocator", "from cache", "from driver", "peak MiB");
  for (const auto& [name, statistics] : poolsOf(devices)) {
    report("  {:<22} {:14} {:14} {:10.1f}", name, statistics.reuses, statistics.driverAllocations,
           static_cast<double>(statistics.peakBytes) / kMebibyte);
  }
  report("Attempts redone with more room: {}, in {} events", result.tally.redone, result.tally.events);
}

void reportThroughput(const RunResult& result, unsigned threads) {
  report("Processed {} events in {:e} seconds, throughput {:g} events/s, CPU usage per thread: {:.1f}%",
         result.tally.events, secondsOf(result), throughputOf(result), cpuPercentOf(result, threads));
}

JsonSummary::JsonSummary(const Options& options) : file_(options.json) {
  addMembers({{"program", std::string(nameOf(options.program))},
              {"version", std::string(version())},
              {"threads", figure(options.threads)},
              {"eventsPerLaunch", figure(options.eventsPerLaunch)}});
}

void JsonSummary::addMembers(const Figures& figures) {
  for (auto& member : membersOf(figures)) members_.push_back(std::move(member));
}

void JsonSummary::add(const std::string& key, const Figures& figures) {
  members_.emplace_back(key, objectOf(membersOf(figures)));
}

void JsonSummary::addSpeed(const RunResult& result, unsigned threads) {
  addMembers({{"events", figure(result.tally.events)},
              {"seconds", secondsOf(result)},
              {"throughput", throughputOf(result)},
              {"cpuPercentPerThread", cpuPercentOf(result, threads)},
              {"interrupted", result.interrupted}});
}

void JsonSummary::addDevices(const Devices& devices) {
  addMembers({{"backend", std::string(devices.all.front()->driver().backend() == Backend::Cpu ? "cpu" : "cuda")},
              {"streams", figure(devices.slots.size())}});
  Members memory = membersOf({{"peakResidentBytes", peakResidentBytes()}});
  for (const auto& [name, statistics] : poolsOf(devices)) {
    memory.emplace_back(name, objectOf(membersOf({{"peakBytes", figure(statistics.peakBytes)},
                                                  {"fromCache", figure(statistics.reuses)},
                                                  {"fromDriver", figure(statistics.driverAllocations)}})));
  }
  members_.emplace_back("memory", objectOf(memory));
}

void JsonSummary::addOutcome(const Tally& tally, const Schedule& schedule) {
  addMembers({{"refused", figure(tally.refused)}, {"redone", figure(tally.redone)}});
  Members modules;
  for (std::size_t i = 0; i < schedule.nodes().size(); ++i) {
    const Schedule::Node& node = schedule.nodes()[i];
    const auto* source = dynamic_cast<const HasFigures*>(&node.adapter().module());
    if (source == nullptr && !node.adapter().isFilter()) continue;
    Figures figures = source != nullptr ? source->figures() : Figures{};
    if (node.adapter().isFilter() && i < tally.passed.size()) {
      figures.insert(figures.end(), {{"passed", figure(tally.passed[i])}, {"rejected", figure(tally.rejected[i])}});
    }
    modules.emplace_back(node.label(), objectOf(membersOf(figures)));
  }
  members_.emplace_back("modules", objectOf(modules, ",\n  "));
}

void JsonSummary::write(int exitStatus, const std::string& error) {
  addMembers({{"exitStatus", figure(exitStatus)}});
  if (!error.empty()) addMembers({{"error", error}});
  file_.write(objectOf(members_, ",\n ") + '\n');
  file_.commit();
}

}  // namespace hitstream
