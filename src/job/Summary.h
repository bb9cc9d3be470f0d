#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hitstream/base/Figures.h"
#include "hitstream/base/Files.h"
#include "hitstream/framework/EventProcessor.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/job/Devices.h"

namespace hitstream {

/// The `Processing` line. `length` is like "10 events".
void reportStart(const std::string& length, std::uint64_t warmupEvents, std::size_t concurrentEvents, unsigned threads);

/// Prints the exception that is being handled, and returns its text.
std::string reportFailure();

/// Filters, refused events and an interruption; nothing if there were none.
void reportOutcome(const RunResult& result, const Schedule& schedule);

/// The allocators, and the events that were redone.
void reportResources(const RunResult& result, const Devices& devices);

/// The last line of a job.
void reportThroughput(const RunResult& result, unsigned threads);

/// The file of --json. It is filled as the job goes, so that a job that fails leaves what it knew.
class JsonSummary {
 public:
  /// Throws InputError if the file cannot be made.
  explicit JsonSummary(const Options& options);

  /// The figures of the last line.
  void addSpeed(const RunResult& result, unsigned threads);
  void addOutcome(const Tally& tally, const Schedule& schedule);
  void addDevices(const Devices& devices);
  void addMembers(const Figures& figures);
  void add(const std::string& key, const Figures& figures);

  /// `error` is empty unless the job failed.
  void write(int exitStatus, const std::string& error);

 private:
  OutputFile file_;
  /// Each key with the JSON of its value.
  std::vector<std::pair<std::string, std::string>> members_;
};

}  // namespace hitstream
