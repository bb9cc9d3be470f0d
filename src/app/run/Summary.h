#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/run/Devices.h"
#include "base/Figures.h"
#include "base/Files.h"
#include "framework/EventProcessor.h"

namespace hitstream {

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

  void addRun(const RunResult& result, const Schedule& schedule, const Devices& devices);
  void add(const std::string& key, const Figures& figures);

  /// `error` is empty unless the job failed.
  void write(int exitStatus, const std::string& error);

 private:
  void addMembers(const Figures& figures);

  const Options& options_;
  OutputFile file_;
  /// Each key with the JSON of its value.
  std::vector<std::pair<std::string, std::string>> members_;
};

}  // namespace hitstream
