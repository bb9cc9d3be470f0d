#include "hitstream/ranges/Leader.h"

#include "hitstream/base/Log.h"
#include "hitstream/framework/InputCut.h"
#include "hitstream/job/ExitStatus.h"
#include "hitstream/job/JobPaths.h"
#include "hitstream/job/Signals.h"
#include "hitstream/ranges/Manifest.h"
#include "hitstream/ranges/RangeStore.h"
#include "hitstream/ranges/TeamReport.h"

namespace hitstream {
namespace fs = std::filesystem;

// NOLINTNEXTLINE(bugprone-exception-escape): if the others cannot be told, an abort makes the launcher end them
int Leader::run() noexcept {
  bool mayWrite = true;
  try {
    execute();
  } catch (const JobFailed&) {
    error_ = reportFailure();
    finished_ = left_;
  } catch (const InputCut&) {
    error_ = reportFailure();
    finished_ = left_;
  } catch (const FileClash&) {
    error_ = reportFailure();
    mayWrite = false;
  } catch (...) {
    error_ = describe(std::current_exception());
    team_.tell({.kind = Message::Kind::Failed, .text = error_});
  }
  if (!left_) {
    team_.coordinator().dismiss();
    team_.leave();
  }
  if (const std::string first = team_.coordinator().state().error; !first.empty()) error_ = first;
  if (!error_.empty()) status_ = kFailed;
  try {
    if (mayWrite) close();
  } catch (...) {
    reportFailure();
    status_ = kFailed;
  }
  return status_;
}

void Leader::execute() {
  refuseFileClashes(options_);
  const Devices devices = startDevices(options_, team_.nodePlace());
  {
    Registry registry;
    loadPlugins(registry, options_.job.plugins);
    AssembledJob job = assembleJob(registry, options_);
    refuseFileClashes(options_, registry, job.modules);
    openCheckpoint(registry, job);
    if (checkpoint_->finishedBefore()) return;
    if (!options_.json.empty()) json_.emplace(options_);
    if (!options_.trace.empty()) trace_.emplace(options_.trace, devices.slots.size());

    Member member(options_, team_, devices, registry, job.modules, trace_ ? &*trace_ : nullptr,
                  json_ ? &*json_ : nullptr);
    invite(member.events());
    if (member.getReady(checkpoint_->scratch())) {
      announceTeam(options_, team_.coordinator().state(), member.events() - eventsTakenOver_);
      member.takeRanges(checkpoint_->scratch(), member.events() - eventsTakenOver_);
    }
    left_ = true;
    team_.leave();
    if (!team_.coordinator().state().error.empty()) return;
    conclude(member);
  }
  for (const auto& device : devices.all) device->shutDown();
}

void Leader::openCheckpoint(const Registry& registry, AssembledJob& job) {
  const std::string manifest = manifestOf(options_, registry, job);
  checkpoint_.emplace(workDirectoryOf(options_, registry, job.modules, manifest),
                      Checkpoint::Job{manifest, outputsOf(options_, registry, job.modules), options_.ranges.resume,
                                      options_.ranges.checkpoint.empty()});
  if (checkpoint_->finishedBefore()) return;
  eventsTakenOver_ = eventsIn(checkpoint_->takenOver());
  const bool resumesNothing = options_.ranges.resume && eventsTakenOver_ == 0;
  if (resumesNothing) report("Nothing to resume in {}: starting from the beginning", checkpoint_->directory().string());
  for (ModuleConfig& module : job.modules) {
    if (module.type != "Hdf5Output" || module.parameters.get("overwrite", false)) continue;
    for (const fs::path& file : outputsOf({}, registry, {module})) {
      if (checkpoint_->mayReplace(file)) {
        module.parameters.set("overwrite", true);
      } else if (resumesNothing && fs::is_regular_file(file)) {
        throw InputError("{} already exists, so this job may have finished before; --overwrite runs it again",
                         file.string());
      }
    }
  }
}

void Leader::invite(std::uint64_t events) {
  checkpoint_->begin(events);
  std::vector<Range> todo;
  try {
    todo = gapsBetween(checkpoint_->takenOver(), events);
  } catch (...) {
    rethrowWithContext(checkpoint_->directory().string());
  }
  events_ = events;
  if (eventsTakenOver_ != 0) {
    report("Resuming: {} of {} events are taken over from {}", eventsTakenOver_, events,
           checkpoint_->directory().string());
  }
  team_.coordinator().invite(checkpoint_->scratch(), std::move(todo), options_.ranges.events);
}

RunResult Leader::timed() const {
  const Coordinator::State state = team_.coordinator().state();
  return {{state.events}, status_ >= kSignalled, state.seconds, state.cpuSeconds};
}

bool Leader::gather(Member& member, RunResult& whole) const {
  const fs::path& directory = checkpoint_->directory();
  const std::vector<Range> ranges = finishedRanges(directory);
  if (const std::vector<Range> gaps = gapsBetween(ranges, *events_); !gaps.empty()) {
    throw InputError("the range {}-{} is missing from {}", gaps.front().first, gaps.front().end(), directory.string());
  }
  // Every rank has warmed up on the same events, which count once.
  if (!member.warmUpFolder().empty()) member.processor().gather(member.warmUpFolder());
  for (const Range& range : ranges) {
    if (stopSignal() != 0) return false;
    const fs::path folder = checkedFolderOf(directory, range);
    const Tally tally = member.processor().gather(folder);
    if (tally.events != range.events) throw InputError("{} holds {} events", folder.string(), tally.events);
    whole.tally += tally;
  }
  return true;
}

void Leader::conclude(Member& member) {
  const Coordinator::State state = team_.coordinator().state();
  RunResult whole;
  if (state.signal != 0 || !gather(member, whole)) {
    status_ = kSignalled + (state.signal != 0 ? state.signal : stopSignal());
  }
  member.instruments().record();
  if (json_) {
    json_->addSpeed(timed(), resourcesOf(state).threads);
    json_->addMembers({{"ranks", figure(state.ranks.size())}, {"eventsTakenOver", figure(eventsTakenOver_)}});
  }
  if (status_ != 0) return report("Interrupted by {}, so no output is written", signalName(status_ - kSignalled));

  if (json_) json_->addOutcome(whole.tally, member.processor().schedule());
  checkpoint_->claimOutputs();
  member.processor().finish();
  reportOutcome(whole, member.processor().schedule());
  member.instruments().print(whole, state.ranks.front().events);
  if (options_.stats) reportRanks(state);
  status_ = whole.tally.refused != 0 ? kEventsRefused : 0;
  finished_ = true;
}

void Leader::reportKept() const {
  const std::uint64_t kept = eventsIn(finishedRanges(checkpoint_->directory()));
  if (kept == 0) return;
  report("{} of {} events are kept in {}; --resume does the rest", kept, *events_, checkpoint_->directory().string());
}

void Leader::close() {
  if (checkpoint_ && checkpoint_->finishedBefore()) {
    status_ = *checkpoint_->finishedBefore();
    return report("Nothing to do: this job has finished before, with the exit status {}", status_);
  }
  if (trace_) trace_->write();
  if (!json_ && !options_.json.empty() && !checkpoint_) json_.emplace(options_);
  if (json_) json_->write(status_, error_);
  if (finished_) {
    checkpoint_->finish(status_);
  } else if (events_) {
    reportKept();
  }
  if (error_.empty()) reportThroughput(timed(), std::max(1U, resourcesOf(team_.coordinator().state()).threads));
}

}  // namespace hitstream
