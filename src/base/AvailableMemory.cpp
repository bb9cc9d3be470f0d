#include "hitstream/base/AvailableMemory.h"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "hitstream/base/detail/Cgroups.h"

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

}  // namespace

std::uint64_t availableMemory() {
  constexpr std::uint64_t kKibibyte = 1024;
  std::uint64_t least = numberIn("/proc/meminfo", "MemAvailable:").value_or(kNoLimit / kKibibyte) * kKibibyte;
  for (const auto& [directory, isVersion2] : detail::cgroupsOf("memory", "/")) {
    const auto limit = numberIn(directory / (isVersion2 ? "memory.max" : "memory.limit_in_bytes"));
    // What the kernel cannot take back, as it can cached files.
    const auto used = numberIn(directory / "memory.stat", isVersion2 ? "anon" : "total_rss");
    if (limit) least = std::min(least, *limit - std::min(*limit, used.value_or(0)));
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
