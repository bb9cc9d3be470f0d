#pragma once

#include <filesystem>

namespace hitstream {

/// Keeps other jobs out of a work directory for as long as any rank of this one lives. Each rank locks one byte of the
/// lock file, and the system lets go of it when the process dies. The file also marks the directory as Hitstream's.
class WorkLock {
 public:
  static constexpr const char* kFileName = "hitstream.lock";

  /// Rank 0 comes first, and makes the file. Throws InputError if a rank of another job is alive.
  WorkLock(const std::filesystem::path& directory, unsigned rank);
  WorkLock(const WorkLock&) = delete;
  WorkLock& operator=(const WorkLock&) = delete;
  ~WorkLock();

 private:
  int descriptor_;
};

}  // namespace hitstream
