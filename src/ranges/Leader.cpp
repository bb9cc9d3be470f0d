#include "hitstream/ranges/Leader.h"

#include "hitstream/base/Log.h"
#include "hitstream/framework/InputCut.h"
#include "hitstream/job/detail/Clashes.h"
#include "hitstream/job/detail/ExitStatus.h"
#include "hitstream/job/detail/Report.h"
#include "hitstream/job/detail/Signals.h"
#include "hitstream/ranges/Manifest.h"
#include "hitstream/ranges/RangeStore.h"
#include "hitstream/ranges/RanksReport.h"

namespace hitstream {
namespace fs = std::filesystem;
using job::kSignalled;
using job::reportFailure;
using job::stopSignal;

// NOLINTNEXTLINE(bugprone-exception-escape): if the others cannot be told, an abort makes the launcher end them
int Leader::run() noexcept {
  bool mayWrite = false;
  try {
    member_.job().checkReports();
    mayWrite = true;
    execute();
  } catch (const JobFailed&) {
    error_ = reportFailure();
    finished_ = left_;
  } catch (const InputCut&) {
    error_ = reportFailure();
    finished_ = left_;
  } catch (const job::FileClash&) {
    error_ = reportFailure();
    mayWrite = false;
  } catch (...) {
    error_ = describe(std::current_exception());
    ranks_.tell({.kind = Message::Kind::Failed, .text = error_});
  }
  if (!left_) {
    ranks_.coordinator().dismiss();
    ranks_.leave();
  }
  if (const std::string first = ranks_.coordinator().state().error; !first.empty()) error_ = first;
  if (!error_.empty()) status_ = job::kFailed;
  try {
    if (mayWrite) close();
  } catch (...) {
    reportFailure();
    status_ = job::kFailed;
  }
  return status_;
}

void Leader::execute() {
  job::Job& job = member_.job();
  job.devices();
  job::refuseClashes(job.files());
  openCheckpoint();
  if (checkpoint_->finishedBefore()) return;
  member_.start();
  invite(member_.events());
  if (member_.getReady(checkpoint_->scratch())) {
    const std::uint64_t todo = member_.events() - eventsTakenOver_;
    announceRanks(options_.mpi, ranks_.coordinator().state(), todo, member_.length().warmUpEvents);
    member_.takeRanges(checkpoint_->scratch(), todo);
  }
  left_ = true;
  ranks_.leave();
  if (!ranks_.coordinator().state().error.empty()) return;
  conclude();
  job.close();
}

void Leader::openCheckpoint() {
  job::Job& job = member_.job();
  const std::string manifest = manifestOf(job, options_);
  checkpoint_.emplace(workDirectoryOf(job, options_, manifest),
                      Checkpoint::Job{manifest, outputsOf(job), options_.resume, options_.checkpoint.empty()});
  if (checkpoint_->finishedBefore()) return;
  eventsTakenOver_ = eventsIn(checkpoint_->takenOver());
  const bool resumesNothing = options_.resume && eventsTakenOver_ == 0;
  if (resumesNothing) report("Nothing to resume in {}: starting from the beginning", checkpoint_->directory().string());
  std::set<std::string> replacing;
  for (const Schedule::Node& node : job.plan().nodes()) {
    for (const FileUse& file : node.declarations().files) {
      if (!file.isWritten() || file.replace) continue;
      const fs::path path = wholePath(file.path);
      if (checkpoint_->mayReplace(path) && node.declarations().findParameter("overwrite") != nullptr) {
        replacing.insert(node.label());
      } else if (resumesNothing && fs::is_regular_file(path)) {
        throw InputError("{} already exists, so this job may have finished before; --overwrite runs it again",
                         path.string());
      }
    }
  }
  for (const std::string& label : replacing) job.set(label + ".overwrite", true);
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
  ranks_.coordinator().invite(checkpoint_->scratch(), std::move(todo), options_.events, member_.processor().grain());
}

bool Leader::gather(RunResult& whole) {
  const fs::path& directory = checkpoint_->directory();
  const std::vector<Range> ranges = finishedRanges(directory);
  if (const std::vector<Range> gaps = gapsBetween(ranges, *events_); !gaps.empty()) {
    throw InputError("the range {}-{} is missing from {}", gaps.front().first, gaps.front().end(), directory.string());
  }
  // Every rank has warmed up on the same events, which count once.
  if (!member_.warmUpFolder().empty()) member_.processor().gather(member_.warmUpFolder());
  for (const Range& range : ranges) {
    if (stopSignal() != 0) return false;
    const fs::path folder = checkedFolderOf(directory, range);
    const Tally tally = member_.processor().gather(folder);
    if (tally.events != range.events) throw InputError("{} holds {} events", folder.string(), tally.events);
    whole.tally += tally;
  }
  return true;
}

void Leader::conclude() {
  const Coordinator::State state = ranks_.coordinator().state();
  RunResult whole;
  if (state.signal != 0 || !gather(whole)) {
    status_ = kSignalled + (state.signal != 0 ? state.signal : stopSignal());
  }
  job::Job& job = member_.job();
  job.noteSpeed({{state.events}, status_ >= kSignalled, state.seconds, state.cpuSeconds}, resourcesOf(state).threads);
  job.summary().more = {{"ranks", figure(state.ranks.size())}, {"eventsTakenOver", figure(eventsTakenOver_)}};
  if (status_ != 0) return report("Interrupted by {}, so no output is written", job::signalName(status_ - kSignalled));

  checkpoint_->claimOutputs();
  job.finish(whole, state.ranks.front().events);
  if (job.settings().stats) reportRanks(state);
  status_ = whole.tally.refused != 0 ? job::kEventsRefused : 0;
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
  member_.job().writeReports(status_, error_);
  if (finished_) {
    checkpoint_->finish(status_);
  } else if (events_) {
    reportKept();
  }
  if (error_.empty()) job::reportThroughput(member_.job().summary());
}

}  // namespace hitstream
