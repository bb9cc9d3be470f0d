#pragma once

// The one way in which a file is published. Every failure throws InputError, which names the file.

#include <filesystem>
#include <string>

namespace hitstream {

/// A file under a temporary name beside its own: NAME.TAG.part. Without publish() it is removed.
class Draft {
 public:
  /// Makes the temporary file, exclusively. Here and in publish(), what is at `path` must be a regular file, and is
  /// refused unless `replace` is set.
  explicit Draft(std::filesystem::path path, bool replace = true);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  const std::filesystem::path& temporary() const { return temporary_; }
  /// Open for reading and writing, until publish().
  int descriptor() const { return descriptor_; }
  /// "cannot write NAME".
  std::string context() const { return "cannot write " + path_.string(); }
  /// Throws for this value of errno.
  [[noreturn]] void fail(int error) const;

  /// Waits for the disk, which on some file systems reports only then that it is full.
  void sync() const;
  void publish();

  /// The TAG of this process. It is random, since processes in containers share their ids.
  static const std::string& tag();
  /// Removes what a killed process with this tag has left of `path`.
  static void removeLeftover(const std::filesystem::path& path, const std::string& tag);

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  bool replace_;
  int descriptor_ = -1;
};

/// Throws if a Draft of `path` would, once its missing directories were made. It makes nothing.
void checkOutput(const std::filesystem::path& path, bool replace);

}  // namespace hitstream
