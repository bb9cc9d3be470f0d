#pragma once

#include <optional>

#include "hitstream/job/Assembly.h"
#include "hitstream/job/Instruments.h"
#include "hitstream/job/ProgressBar.h"
#include "hitstream/ranges/Team.h"

namespace hitstream {

/// What every rank does: it sets up the job, warms up, and takes ranges until none is left or all must stop.
class Member {
 public:
  /// `trace` and `json` may be null.
  Member(const Options& options, Team& team, const Devices& devices, const Registry& registry, const Job& job,
         Trace* trace, JsonSummary* json);

  /// Of the whole job.
  std::uint64_t events() const { return events_; }
  EventProcessor& processor() { return processor_; }
  const Instruments& instruments() const { return instruments_; }

  /// Warms up, and waits for the other ranks. Returns false if all must stop.
  bool getReady(const std::filesystem::path& scratch);
  /// Empty without a warm-up.
  const std::filesystem::path& warmUpFolder() const { return warmUpFolder_; }

  /// Returns once this rank's ranges are durable. `todo` is for the progress bar.
  void takeRanges(const std::filesystem::path& scratch, std::uint64_t todo);

 private:
  ProcessorOptions processorOptions();
  std::uint64_t countEvents();

  const Options& options_;
  Team& team_;
  const Devices& devices_;
  Instruments instruments_;
  std::optional<ProgressBar> bar_;
  EventProcessor processor_;
  std::uint64_t events_;
  std::filesystem::path warmUpFolder_;
};

}  // namespace hitstream
