#pragma once

#include <filesystem>
#include <string>

#include "hitstream/base/Error.h"

namespace hitstream {

/// Keeps other jobs from writing a file, by a lock on .NAME.lock beside it. The system lets go of that when the process
/// dies, and the next job takes the file over.
class OutputLock {
 public:
  class Taken : public InputError {
   public:
    using InputError::InputError;
  };

  /// Throws Taken if another job, or another lock of this process, has it. It holds nothing if the file's directory is
  /// not there.
  explicit OutputLock(const std::filesystem::path& output);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

  /// Why the lock does not keep out every other job, or nothing.
  const std::string& flaw() const { return flaw_; }

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  std::string flaw_;
};

/// Whether, by the table of `mounts`, `directory` is on a shared file system whose locks other machines do not see.
bool hasLocalLocks(const std::filesystem::path& directory, const char* mounts = "/proc/self/mounts");

}  // namespace hitstream
