#include "hitstream/ranges/RangedJob.h"

#include "hitstream/base/Log.h"
#include "hitstream/device/Gpus.h"
#include "hitstream/job/Signals.h"
#include "hitstream/ranges/Launch.h"
#include "hitstream/ranges/Leader.h"
#include "hitstream/ranges/Manifest.h"

namespace hitstream {
namespace {

/// The part of any rank but 0.
void assist(const Options& options, Team& team) {
  // Rank 0 says all that there is to say about the start.
  setLogSink([](LogLevel /*level*/, std::string_view /*text*/) {});
  const Devices devices = startDevices(options, team.nodePlace());
  {
    Registry registry;
    loadPlugins(registry, options.job.plugins);
    const AssembledJob job = assembleJob(registry, options);
    const std::string manifest = manifestOf(options, registry, job);
    Member member(options, team, devices, registry, job.modules, nullptr, nullptr);
    const auto invitation = team.await(Message::Kind::Invite);
    if (!invitation) return;
    const std::filesystem::path scratch = invitation->text;
    Checkpoint::checkShared(scratch, manifest, member.events());
    const WorkLock lock(scratch.parent_path(), team.rank());
    setLogSink([prefix = fmt::format("Rank {}: ", team.rank())](LogLevel level, std::string_view text) {
      printMessage(level, text, prefix);
    });
    if (member.getReady(scratch)) member.takeRanges(scratch, 0);
  }
  for (const auto& device : devices.all) device->shutDown();
}

}  // namespace

int runInRanges(const Options& options) {
  if (options.runForMinutes) {
    throw InputError("a job in ranges must know its events beforehand, so it takes --maxEvents, not --runForMinutes");
  }
  // This may change the environment, which it must do before MPI starts threads.
  if (options.ranges.mpi && options.backend != BackendChoice::Cpu) surveyGpus();
  Team team(options.ranges.mpi ? joinMpi() : nullptr);
  catchStopSignals();
  if (team.leads()) {
    // The work directory is tidied before the other ranks exit, since a launcher may then end this one.
    const int status = Leader(options, team).run();
    return team.end(status);
  }
  try {
    assist(options, team);
  } catch (...) {
    team.tell({.kind = Message::Kind::Failed, .text = describe(std::current_exception())});
  }
  team.leave();
  return team.end(0);
}

}  // namespace hitstream
