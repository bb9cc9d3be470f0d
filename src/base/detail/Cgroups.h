#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace hitstream::detail {

struct Cgroup {
  std::filesystem::path directory;
  bool isVersion2;
};

/// The groups whose limits on `controller` hold for this process. A limit may be on any ancestor, and a container sees
/// its own group as the root. `system` holds proc/ and sys/.
inline std::vector<Cgroup> cgroupsOf(const std::string& controller, const std::filesystem::path& system) {
  std::vector<Cgroup> all;
  std::ifstream groups(system / "proc/self/cgroup");
  std::string controllers;
  for (std::string id, group;
       getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, group);) {
    const bool isVersion2 = controllers.empty();
    if (!isVersion2 && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos) continue;
    for (std::filesystem::path path = std::filesystem::path(group).relative_path();; path = path.parent_path()) {
      all.push_back({system / "sys/fs/cgroup" / (isVersion2 ? "" : controller) / path, isVersion2});
      if (path.empty()) break;
    }
  }
  return all;
}

}  // namespace hitstream::detail
