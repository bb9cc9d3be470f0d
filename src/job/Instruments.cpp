#include "hitstream/job/Instruments.h"

#include "hitstream/base/Log.h"
#include "hitstream/device/detail/Profiler.h"
#include "hitstream/job/Signals.h"

namespace hitstream {

Instruments::Instruments(const Options& options, const Devices& devices, Trace* trace, JsonSummary* json)
    : options_(options),
      devices_(devices),
      trace_(trace),
      json_(json),
      timing_(devices.slots.size()),
      latencies_(devices.slots.size()),
      ranges_(devices.slots.size()) {}

ProcessorOptions Instruments::processorOptions() {
  ProcessorOptions setup{
      options_.threads, devices_.slots, options_.eventsPerLaunch, {options_.launchMode, options_.timing}};
  if (options_.timing) setup.monitors.push_back(&timing_);
  if (options_.timing || json_ != nullptr) setup.monitors.push_back(&latencies_);
  if (trace_ != nullptr) setup.monitors.push_back(trace_);
  if (profiler::attached()) setup.monitors.push_back(&ranges_);
  setup.watchdog = std::chrono::duration<double>(options_.watchdogSeconds);
  setup.stop = &catchStopSignals();
  return setup;
}

void Instruments::record() const {
  if (json_ == nullptr) return;
  json_->addDevices(devices_);
  const Latencies::Summary latency = latencies_.summary();
  json_->add("latencySeconds",
             {{"median", latency.median}, {"percentile99", latency.percentile99}, {"maximum", latency.maximum}});
}

void Instruments::print(const RunResult& result, std::uint64_t ownEvents) const {
  if (options_.stats) reportResources(result, devices_);
  if (!options_.timing) return;
  timing_.print(ownEvents);
  const Latencies::Summary latency = latencies_.summary();
  report("Latency of an event: median {:.0f} us, 99th percentile {:.0f} us, maximum {:.0f} us", 1e6 * latency.median,
         1e6 * latency.percentile99, 1e6 * latency.maximum);
}

}  // namespace hitstream
