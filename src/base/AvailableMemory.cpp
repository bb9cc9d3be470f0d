#include "hitstream/base/AvailableMemory.h"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

namespace hitstream {
namespace {

constexpr std::uint64_t kNoLimit = std::numeric_limits<std::uint64_t>::max();

/// The number after `key` at the start of a line, or without a key the file's first.
std::optional<std::uint64_t> numberIn(const std::filesystem::path& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  std::uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct CgroupFiles {
  const char* root;
  const char* limit;
  /// In memory.stat: what the kernel cannot take back, as it can cached files.
  const char* used;
};
constexpr CgroupFiles kCgroup1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"};
constexpr CgroupFiles kCgroup2{"/sys/fs/cgroup", "memory.max", "anon"};

/// The limit may be on any ancestor, and a container sees its own group as the root.
std::uint64_t leftInCgroup(const CgroupFiles& files, const std::filesystem::path& group) {
  std::uint64_t least = kNoLimit;
  for (std::filesystem::path path = group.relative_path();; path = path.parent_path()) {
    const std::filesystem::path directory = files.root / path;
    if (const auto limit = numberIn(directory / files.limit)) {
      least = std::min(least, *limit - std::min(*limit, numberIn(directory / "memory.stat", files.used).value_or(0)));
    }
    if (path.empty()) return least;
  }
}

}  // namespace

std::uint64_t availableMemory() {
  constexpr std::uint64_t kKibibyte = 1024;
  std::uint64_t least = numberIn("/proc/meminfo", "MemAvailable:").value_or(kNoLimit / kKibibyte) * kKibibyte;
  std::ifstream groups("/proc/self/cgroup");
  std::string controllers;
  for (std::string id, group;
       getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, group);) {
    if (controllers.empty()) least = std::min(least, leftInCgroup(kCgroup2, group));
    if (controllers.find("memory") != std::string::npos) least = std::min(least, leftInCgroup(kCgroup1, group));
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) least = std::min<std::uint64_t>(least, limit.rlim_cur);
  }
  return least;
}

std::uint64_t preloadLimit(std::int64_t parameter, unsigned ranksOnMachine) {
  if (parameter >= 0) return static_cast<std::uint64_t>(parameter);
  return availableMemory() / 2 / (parameter == -1 ? ranksOnMachine : 0 - static_cast<std::uint64_t>(parameter));
}

}  // namespace hitstream
