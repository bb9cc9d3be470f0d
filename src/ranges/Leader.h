#pragma once

#include <optional>

#include "hitstream/ranges/Checkpoint.h"
#include "hitstream/ranges/Member.h"
#include "hitstream/ranges/RangedJob.h"

namespace hitstream {

/// Rank 0. Beside what every rank does, it keeps the work directory, gathers the ranges and reports.
class Leader {
 public:
  Leader(const job::Description& description, const job::Settings& settings, const job::Length& length,
         const RangeOptions& options, Ranks& ranks)
      : options_(options), ranks_(ranks), member_(description, settings, length, ranks) {}

  /// Returns the exit status. It has taken leave of the others by then, whatever has happened.
  int run() noexcept;

 private:
  void execute();
  void openCheckpoint();
  void invite(std::uint64_t events);
  /// Returns false if a signal cuts it short.
  bool gather(RunResult& whole);
  void conclude();
  void reportKept() const;
  void close();

  const RangeOptions& options_;
  Ranks& ranks_;
  /// Before the job, whose temporary files it knows of.
  std::optional<Checkpoint> checkpoint_;
  Member member_;
  std::optional<std::uint64_t> events_;
  std::uint64_t eventsTakenOver_ = 0;
  bool left_ = false;
  /// Whether every output and the verdict are final.
  bool finished_ = false;
  int status_ = 0;
  std::string error_;
};

}  // namespace hitstream
