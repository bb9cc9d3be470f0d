#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/ranges/Range.h"
#include "hitstream/ranges/WorkLock.h"

namespace hitstream {

/// The work directory of a job in ranges, as rank 0 keeps it. docs/scaling.md describes its files. A kill between any
/// two changes leaves a state that the constructor understands.
class Checkpoint {
 public:
  using Paths = std::vector<std::filesystem::path>;

  struct Job {
    /// See manifestOf().
    std::string manifest;
    /// Every file that the job may write, as an absolute path.
    Paths outputs;
    bool resume;
    /// Whether the directory's name is not the user's, so that it goes even if it was there.
    bool isDefault;
  };

  /// Locks the directory, and removes the temporary files of a killed run. Throws InputError if it holds ranges that
  /// this job may not take over, and leaves them alone.
  Checkpoint(std::filesystem::path directory, Job job);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  /// Removes the directory, unless it holds ranges of a job that has not finished.
  ~Checkpoint();

  const std::filesystem::path& directory() const { return directory_; }
  /// For what is not finished. No other run has one of this name.
  const std::filesystem::path& scratch() const { return scratch_; }
  const std::vector<Range>& takenOver() const { return takenOver_; }
  /// The exit status of this job, if it has been killed while it removed the directory.
  std::optional<int> finishedBefore() const { return finished_; }
  /// Whether a file of this name comes from a run of this job that was killed among its commits.
  bool mayReplace(const std::filesystem::path& output) const;

  /// Before the first range. Throws InputError if the ranges that were taken over are of another number of events.
  void begin(std::uint64_t events) const;
  /// Before the first output gets its name.
  void claimOutputs() const;
  /// Once all have. It waits until they are durable, and from then on the ranges are not needed.
  void finish(int status);

  /// For the other ranks. Throws InputError unless they see `scratch`, and the job there is theirs.
  static void checkShared(const std::filesystem::path& scratch, const std::string& manifest, std::uint64_t events);

 private:
  void takeOver();
  void removeLeftovers() const;
  void clear() const;
  void record(const char* name, const std::string& text) const;
  /// Of the outputs that exist.
  std::string outputList() const;

  std::filesystem::path directory_;
  Job job_;
  bool madeDirectory_;
  std::optional<WorkLock> lock_;
  std::filesystem::path scratch_;
  std::vector<Range> takenOver_;
  std::optional<int> finished_;
};

}  // namespace hitstream
