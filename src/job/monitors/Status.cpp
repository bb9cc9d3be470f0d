#include "hitstream/job/monitors/Status.h"

#include <unistd.h>

#include <cmath>
#include <fstream>

namespace hitstream::job {
namespace {

std::int64_t residentBytes() {
  std::int64_t mapped = 0;
  std::int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace

void Status::reset() {
  latencies_.reset();
  start_ = Clock::now();
  seconds_ = 0;
  events_ = 0;
}

std::optional<Snapshot> Status::look(const EventProcessor& processor) {
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  if (std::floor(seconds / interval_) == std::floor(seconds_ / interval_)) return std::nullopt;
  const std::optional<Tally> tally = processor.tallySoFar();
  if (!tally) {
    reset();
    return std::nullopt;
  }
  Snapshot now{seconds, tally->events, static_cast<double>(tally->events - events_) / (seconds - seconds_),
               latencies_.take(), residentBytes()};
  seconds_ = seconds;
  events_ = tally->events;
  now.errors = {{"refused", figure(tally->refused)}};
  for (const Schedule::Node& node : processor.schedule().nodes()) {
    const auto* counter = dynamic_cast<const CountsErrors*>(&node.adapter().module());
    for (auto& count : counter != nullptr ? counter->errorsSoFar() : Figures{}) now.errors.push_back(std::move(count));
  }
  if (processor.schedule().menu() != nullptr) now.trigger.emplace(*tally, processor.schedule());
  return now;
}

}  // namespace hitstream::job
