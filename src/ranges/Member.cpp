#include "hitstream/ranges/Member.h"

#include <algorithm>

#include "hitstream/ranges/Launch.h"
#include "hitstream/ranges/RangeStore.h"

namespace hitstream {
namespace fs = std::filesystem;

namespace {

/// The ranks of a machine preload at once, so each may take only its share of what one process would. Each saves its
/// failed events in a directory of its own.
Job forRank(Job job, const Team& team) {
  for (ModuleConfig& module : job) {
    if (module.type != "RawSource") continue;
    Parameters& parameters = module.parameters;
    if (parameters.get<std::int64_t>("preloadLimit", -1) == -1) {
      parameters.set("preloadLimit", -std::int64_t{team.nodePlace().ranks});
    }
    const fs::path saveFailed = parameters.get<std::string>("saveFailed", "");
    if (!saveFailed.empty() && team.ranks() > 1) {
      parameters.set("saveFailed", (saveFailed / fmt::format("rank{}", team.rank())).string());
    }
  }
  return job;
}

}  // namespace

Member::Member(const Options& options, Team& team, const Devices& devices, const Registry& registry, const Job& job,
               Trace* trace, JsonSummary* json)
    : options_(options),
      team_(team),
      devices_(devices),
      instruments_(options, devices, trace, json),
      processor_(registry, forRank(job, team), processorOptions()),
      events_(countEvents()) {}

ProcessorOptions Member::processorOptions() {
  ProcessorOptions setup = instruments_.processorOptions();
  setup.share = team_.leads() ? Share::RangesAndGathering : Share::Ranges;
  setup.progress = [this](std::uint64_t finished) {
    team_.listen();
    if (bar_) bar_->show(team_.coordinator().state().events + finished);
  };
  return setup;
}

std::uint64_t Member::countEvents() {
  Source& source = processor_.schedule().source();
  source.measure();
  const auto size = processor_.schedule().choice().size();
  if (!size) {
    throw InputError("a job in ranges must know its events beforehand, but module '{}' cannot tell, as with a pipe",
                     source.label());
  }
  const std::uint64_t asked = options_.maxEvents.value_or(*size);
  return *size != 0 && source.repeats() ? asked : std::min(asked, *size);
}

bool Member::getReady(const fs::path& scratch) {
  if (options_.warmupEvents != 0) {
    if (team_.leads() && ProgressBar::wanted()) bar_.emplace("Warm-up ", options_.warmupEvents, std::nullopt);
    warmUpFolder_ = scratch / fmt::format("{}-warm-up", team_.rank());
    makeDirectory(warmUpFolder_);
    processor_.runRange({.events = options_.warmupEvents, .warmUp = true}, warmUpFolder_);
    bar_.reset();
  }

  const auto isGpu = [](const auto& device) { return device->driver().backend() != Backend::Cpu; };
  const Resources resources{options_.threads, static_cast<unsigned>(devices_.slots.size()) * options_.eventsPerLaunch,
                            static_cast<unsigned>(std::ranges::count_if(devices_.all, isGpu)), allowedCores()};
  team_.tell({Message::Kind::Ready, {.resources = resources}, hostName()});
  return team_.await(Message::Kind::Begin).has_value();
}

void Member::takeRanges(const fs::path& scratch, std::uint64_t todo) {
  RangeWriter writer(scratch.parent_path());
  if (team_.leads() && ProgressBar::wanted()) bar_.emplace("", todo, std::nullopt);
  while (const auto work = team_.await(Message::Kind::Work)) {
    const Range asked = work->numbers.range;
    if (asked.events == 0) break;
    const auto began = std::chrono::steady_clock::now();
    const fs::path folder = scratch / fmt::format("{}-{}", team_.rank(), asked.first);
    makeDirectory(folder);
    const RunResult result = processor_.runRange({.events = asked.events, .first = asked.first}, folder);
    const Range done{asked.first, result.tally.events};
    if (done != asked && !result.interrupted) {
      throw InputError("the input has ended after {} of the job's {} events", done.end(), events_);
    }
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    // A signal must be known before this rank is taken to be free.
    team_.listen();
    if (done.events == 0) continue;
    team_.tell({Message::Kind::Done, {done, took.count(), result.cpuSeconds}});
    writer.commit(folder, done);
    // A short range is over before the processor reports any progress.
    if (bar_) bar_->show(team_.coordinator().state().events);
  }
  bar_.reset();
  writer.finish();
}

}  // namespace hitstream
