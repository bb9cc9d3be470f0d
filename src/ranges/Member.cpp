#include "hitstream/ranges/Member.h"

#include <algorithm>

#include "hitstream/base/AllowedCores.h"
#include "hitstream/job/detail/Signals.h"
#include "hitstream/ranges/Launch.h"
#include "hitstream/ranges/RangeStore.h"

namespace hitstream {
namespace fs = std::filesystem;

Member::Member(const job::Description& description, const job::Settings& settings, const job::Length& length,
               Ranks& ranks)
    : ranks_(ranks), length_(length), job_(description, forThisRank(settings)) {}

job::Settings Member::forThisRank(job::Settings settings) {
  settings.rank = ranks_.own();
  settings.share = ranks_.leads() ? Share::RangesAndGathering : Share::Ranges;
  settings.stop = &job::catchStopSignals();
  settings.progress = [this](std::uint64_t finished) {
    ranks_.listen();
    if (bar_) bar_->show(ranks_.coordinator().state().events + finished);
  };
  if (!ranks_.leads()) settings.trace.clear();
  return settings;
}

void Member::start() {
  processor_ = &job_.start(length_);
  Source& source = processor_->schedule().source();
  source.measure();
  const auto size = processor_->schedule().choice().size();
  if (!size) {
    throw InputError("a job in ranges must know its events beforehand, but module '{}' cannot tell, as with a pipe",
                     source.label());
  }
  const std::uint64_t asked = length_.events.value_or(*size);
  events_ = *size != 0 && source.repeats() ? asked : std::min(asked, *size);
}

bool Member::getReady(const fs::path& scratch) {
  if (length_.warmUpEvents != 0) {
    if (ranks_.leads() && job::ProgressBar::wanted()) bar_.emplace("Warm-up ", length_.warmUpEvents, std::nullopt);
    warmUpFolder_ = scratch / fmt::format("{}-warm-up", ranks_.own().index);
    makeDirectory(warmUpFolder_);
    processor_->runRange({.events = length_.warmUpEvents, .warmUp = true}, warmUpFolder_);
    bar_.reset();
  }

  const auto isGpu = [](const auto& device) { return device->driver().backend() != Backend::Cpu; };
  const Resources resources{job_.summary().threads, static_cast<unsigned>(processor_->eventsInFlight()),
                            static_cast<unsigned>(std::ranges::count_if(job_.devices(), isGpu)), allowedCores()};
  ranks_.tell({Message::Kind::Ready, {.resources = resources}, hostName()});
  return ranks_.await(Message::Kind::Begin).has_value();
}

void Member::takeRanges(const fs::path& scratch, std::uint64_t todo) {
  RangeWriter writer(scratch.parent_path());
  if (ranks_.leads() && job::ProgressBar::wanted()) bar_.emplace("", todo, std::nullopt);
  while (const auto work = ranks_.await(Message::Kind::Work)) {
    const Range asked = work->numbers.range;
    if (asked.events == 0) break;
    const auto began = std::chrono::steady_clock::now();
    const fs::path folder = scratch / fmt::format("{}-{}", ranks_.own().index, asked.first);
    makeDirectory(folder);
    const RunResult result = processor_->runRange({.events = asked.events, .first = asked.first}, folder);
    const Range done{asked.first, result.tally.events};
    if (done != asked && !result.interrupted) {
      throw InputError("the input has ended after {} of the job's {} events", done.end(), events_);
    }
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    // A signal must be known before this rank is taken to be free.
    ranks_.listen();
    if (done.events == 0 || (done != asked && processor_->grain() > 1)) continue;
    ranks_.tell({Message::Kind::Done, {done, took.count(), result.cpuSeconds}});
    writer.commit(folder, done);
  }
  bar_.reset();
  writer.finish();
}

}  // namespace hitstream
