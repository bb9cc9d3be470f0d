#pragma once

#include <optional>

#include "hitstream/job/Job.h"
#include "hitstream/job/detail/ProgressBar.h"
#include "hitstream/ranges/Ranks.h"

namespace hitstream {

/// What every rank does: it sets up the job, warms up, and takes ranges until none is left or all must stop.
class Member {
 public:
  /// From now on a signal stops the events.
  Member(const job::Description& description, const job::Settings& settings, const job::Length& length, Ranks& ranks);

  job::Job& job() { return job_; }
  const job::Length& length() const { return length_; }

  /// Starts the job, and counts its events.
  void start();
  /// These two after start().
  std::uint64_t events() const { return events_; }
  EventProcessor& processor() { return *processor_; }

  /// Warms up, and waits for the other ranks. Returns false if all must stop.
  bool getReady(const std::filesystem::path& scratch);
  /// Empty without a warm-up.
  const std::filesystem::path& warmUpFolder() const { return warmUpFolder_; }

  /// Returns once this rank's ranges are durable. `todo` is for the progress bar.
  void takeRanges(const std::filesystem::path& scratch, std::uint64_t todo);

 private:
  job::Settings forThisRank(job::Settings settings);

  Ranks& ranks_;
  job::Length length_;
  std::optional<job::ProgressBar> bar_;
  job::Job job_;
  EventProcessor* processor_ = nullptr;
  std::uint64_t events_ = 0;
  std::filesystem::path warmUpFolder_;
};

}  // namespace hitstream
