#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace hitstream::test {

/// The directory of the shared data set `name`, under $HITSTREAM_TEST_DATA or else ../shared/data beside the source.
/// If it is absent, the test is marked as skipped.
std::optional<std::filesystem::path> sharedData(const std::string& name);

/// The root of the build tree that this test program is part of.
std::filesystem::path buildDirectory();

/// An empty directory that is removed with this object.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::string readText(const std::filesystem::path& path);
void writeText(const std::filesystem::path& path, const std::string& text);

}  // namespace hitstream::test
