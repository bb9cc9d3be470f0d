#include "hitstream/ranges/RangedJob.h"

#include "hitstream/base/Log.h"
#include "hitstream/device/Gpus.h"
#include "hitstream/ranges/Launch.h"
#include "hitstream/ranges/Leader.h"
#include "hitstream/ranges/Manifest.h"

namespace hitstream {
namespace {

/// What any rank but 0 does.
void assist(Member& member, Ranks& ranks, const RangeOptions& options) {
  // Rank 0 says all that there is to say about the start.
  setLogSink([](LogLevel /*level*/, std::string_view /*text*/) {});
  const std::string manifest = manifestOf(member.job(), options);
  member.start();
  if (const auto invitation = ranks.await(Message::Kind::Invite)) {
    const std::filesystem::path scratch = invitation->text;
    Checkpoint::checkShared(scratch, manifest, member.events());
    setLogSink([prefix = fmt::format("Rank {}: ", ranks.own().index)](LogLevel level, std::string_view text) {
      // A status must stay JSON, and names its rank itself.
      printMessage(level, text, text.starts_with('{') ? std::string_view() : prefix);
    });
    const WorkLock lock(scratch.parent_path(), ranks.own().index);
    if (member.getReady(scratch)) member.takeRanges(scratch, 0);
    member.job().close();
  }
}

}  // namespace

int runInRanges(const job::Description& description, const job::Settings& given, const job::Length& length,
                const RangeOptions& options) {
  if (length.minutes) {
    throw InputError("a job in ranges must know its events beforehand, so it takes --maxEvents, not --runForMinutes");
  }
  // This may change the environment, which it must do before MPI starts threads.
  const GpuSurvey gpus = options.mpi && given.backend != job::BackendChoice::Cpu ? surveyGpus() : GpuSurvey{};
  std::unique_ptr<Network> network = options.mpi ? joinMpi() : nullptr;
  const NodePlace place = network ? network->placeAmongAlike(gpus.fingerprint) : NodePlace{};
  job::Settings settings = given;
  settings.gpuShare = {place.rank, place.ranks};
  Ranks ranks(std::move(network));
  if (ranks.leads()) {
    // The work directory is tidied before the other ranks exit, since a launcher may then end this one.
    const int status = Leader(description, settings, length, options, ranks).run();
    return ranks.end(status);
  }
  try {
    Member member(description, settings, length, ranks);
    assist(member, ranks, options);
  } catch (...) {
    ranks.tell({.kind = Message::Kind::Failed, .text = describe(std::current_exception())});
  }
  ranks.leave();
  return ranks.end(0);
}

}  // namespace hitstream
