#pragma once

#include <optional>

#include "hitstream/ranges/Checkpoint.h"
#include "hitstream/ranges/Member.h"

namespace hitstream {

/// Rank 0. Beside what every rank does, it keeps the work directory, gathers the ranges and reports.
class Leader {
 public:
  Leader(const Options& options, Team& team) : options_(options), team_(team) {}

  /// Returns the exit status. It has left the team by then, whatever has happened.
  int run() noexcept;

 private:
  void execute();
  void openCheckpoint(const Registry& registry, AssembledJob& job);
  void invite(std::uint64_t events);
  /// Returns false if a signal cuts it short.
  bool gather(Member& member, RunResult& whole) const;
  void conclude(Member& member);
  void reportKept() const;
  void close();
  /// The events that this run has done.
  RunResult timed() const;

  const Options& options_;
  Team& team_;
  /// Before the reports, whose temporary files it knows of.
  std::optional<Checkpoint> checkpoint_;
  std::optional<JsonSummary> json_;
  std::optional<Trace> trace_;
  std::optional<std::uint64_t> events_;
  std::uint64_t eventsTakenOver_ = 0;
  bool left_ = false;
  /// Whether every output and the verdict are final.
  bool finished_ = false;
  int status_ = 0;
  std::string error_;
};

}  // namespace hitstream
