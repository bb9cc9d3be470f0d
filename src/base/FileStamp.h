#pragma once

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace hitstream {

/// Differs once a file has been changed or replaced: its inode, size and time of change.
using FileStamp = std::array<std::int64_t, 4>;

/// Nothing if there is no such file.
inline std::optional<FileStamp> stampOf(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStamp{static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
                   status.st_mtim.tv_nsec};
}

}  // namespace hitstream
