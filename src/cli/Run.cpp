#include "hitstream/cli/Run.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "hitstream/base/Log.h"
#include "hitstream/job/Job.h"
#include "hitstream/job/detail/Clashes.h"
#include "hitstream/job/detail/ExitStatus.h"
#include "hitstream/job/detail/Report.h"
#include "hitstream/job/detail/Signals.h"
#include "hitstream/ranges/Launch.h"

namespace hitstream {
namespace {

/// For an exception that nothing can catch, as oneTBB's when it is short of memory.
[[noreturn]] void exitOnUncaught() {
  static std::mutex first;
  const std::scoped_lock lock(first);
  if (!std::current_exception()) std::abort();
  printMessage(LogLevel::Error, describe(std::current_exception()));
  printMessage(LogLevel::Error, "The job cannot go on. If it is short of threads or memory, lower --numberOfThreads.");
  std::_Exit(job::kFailed);
}

int dump(const Options& options) {
  printLine(job::Job(options.job).dump());
  if (std::ferror(stdout) == 0) return 0;
  static_cast<void>(std::fputs("Error: cannot write the job to standard output\n", stderr));
  return job::kFailed;
}

/// The trace and the JSON summary are written after a failure too, when they are wanted most.
int runWhole(Options options) {
  options.settings.stop = &job::catchStopSignals();
  options.settings.progressBar = true;
  job::Job job(options.job, options.settings);
  job.checkReports();
  int status = job::kFailed;
  std::string error;
  try {
    const job::Summary summary = job.run(options.length).summary;
    job.close();
    status = summary.refused != 0 ? job::kEventsRefused : 0;
    if (summary.interrupted) status = job::kSignalled + job::stopSignal();
  } catch (const job::FileClash&) {
    throw;
  } catch (...) {
    error = job::reportFailure();
  }
  job.writeReports(status, error);
  if (error.empty()) job::reportThroughput(job.summary());
  return status;
}

}  // namespace

int runProgram(Program program, int argc, const char* const* argv) noexcept {
  // A reader that leaves early, such as head, must not cost the job its results.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  std::set_terminate(exitOnUncaught);
  try {
    const auto options = parseOptions(program, argc, argv);
    if (!options) return 0;
    if (options->dumpConfig) return dump(*options);
    if (!options->ranges.mpi && options->flags.shard.empty()) warnOfOtherRanks();
    if (options->ranges.wanted()) return runInRanges(options->job, options->settings, options->length, options->ranges);
    if (options->ranges.events != 0) throw InputError("--rangeEvents needs --mpi, --resume or --checkpoint");
    return runWhole(*options);
  } catch (...) {
    logMessage(LogLevel::Error, describe(std::current_exception()));
  }
  return job::kFailed;
}

}  // namespace hitstream
