#include "hitstream/base/AllowedCores.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <thread>

#include "hitstream/base/detail/Cgroups.h"

namespace hitstream {

unsigned allowedCores(const std::filesystem::path& system) {
  cpu_set_t affinity;
  std::int64_t cores = sched_getaffinity(0, sizeof(affinity), &affinity) == 0
                           ? CPU_COUNT(&affinity)
                           : std::int64_t{std::thread::hardware_concurrency()};
  for (const auto& [directory, isVersion2] : detail::cgroupsOf("cpu", system)) {
    // Without a quota, version 1 has -1 and version 2 has "max".
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (isVersion2) {
      std::ifstream(directory / "cpu.max") >> quota >> period;
    } else {
      std::ifstream(directory / "cpu.cfs_quota_us") >> quota;
      std::ifstream(directory / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
  }
  return static_cast<unsigned>(std::max<std::int64_t>(cores, 1));
}

}  // namespace hitstream
