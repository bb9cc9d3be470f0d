// What a job makes of the machine that it finds: its cores, GPUs and locks.

#include <algorithm>
#include <cstdlib>
#include <map>

#include "hitstream/base/AllowedCores.h"
#include "hitstream/base/Files.h"
#include "hitstream/base/Log.h"
#include "hitstream/device/HostDriver.h"
#include "hitstream/io/OutputLock.h"
#include "hitstream/job/detail/Devices.h"
#include "hitstream/ranges/WorkLock.h"
#include "support/Catch.h"
#include "support/Places.h"

namespace hitstream::test {
namespace {

struct Listener {
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { setLogSink(before); }

  std::string heard;
  LogSink before = setLogSink([this](LogLevel /*level*/, std::string_view text) { heard += text; });
};

unsigned coresWith(const std::map<std::string, std::string>& files) {
  const TemporaryDirectory system;
  for (const auto& [name, text] : files) {
    makeDirectory((system / name).parent_path());
    writeText(system / name, text);
  }
  return allowedCores(system.path());
}

TEST_CASE("The CPU quota of any cgroup above the process bounds its cores") {
  const unsigned all = coresWith({});
  const auto version2 = [](const char* above) {
    return coresWith({{"proc/self/cgroup", "0::/jobs/7\n"},
                      {"sys/fs/cgroup/jobs/7/cpu.max", "max 100000\n"},
                      {"sys/fs/cgroup/jobs/cpu.max", above}});
  };
  CHECK(version2("max 100000\n") == all);
  CHECK(version2("50000 100000\n") == 1);
  CHECK(version2("150000 100000\n") == std::min(all, 2U));
  const auto version1 = [](const char* controllers, const char* quota) {
    return coresWith({{"proc/self/cgroup", fmt::format("4:{}:/docker/abc\n", controllers)},
                      {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota},
                      {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  };
  CHECK(version1("cpu,cpuacct", "100000\n") == 1);
  CHECK(version1("cpu,cpuacct", "-1\n") == all);
  CHECK(version1("cpuset", "100000\n") == all);
}

/// The GPUs that a job starts, of four.
std::vector<int> gpusStarted(const job::Settings& settings, unsigned streams, const std::vector<int>& busy) {
  std::vector<int> started;
  const auto start = [&](int ordinal) {
    if (std::ranges::count(busy, ordinal) != 0) throw Error("it is busy");
    started.push_back(ordinal);
    return makeHostDriver();
  };
  job::startDevices(settings, streams, {[] { return GpuSurvey{true, 4, ""}; }, start});
  return started;
}

TEST_CASE("A GPU that does not start is skipped unless it was asked for") {
  const Listener log;
  CHECK(gpusStarted({}, 8, {1}) == std::vector{0, 2, 3});
  CHECK_THAT(log.heard, says("GPU 1 is skipped: it is busy"));
  CHECK(gpusStarted({}, 1, {0}) == std::vector{1});
  CHECK(gpusStarted({.gpuShare = {1, 2}}, 8, {}) == std::vector{2, 3});
  CHECK(gpusStarted({.gpuShare = {1, 2}}, 8, {2, 3}) == std::vector{0});
  CHECK(gpusStarted({.rank = {1, 2, 1, 2}}, 8, {}) == std::vector{0, 1, 2, 3});
  CHECK_THROWS_WITH(gpusStarted({.devices = {0, 1}}, 8, {1}), says("--devices names GPU 1, but it is busy"));
  CHECK_THROWS_WITH(gpusStarted({}, 8, {0, 1, 2, 3}), says("no usable GPU"));
}

#if HITSTREAM_WITH_CUDA
TEST_CASE("A client of MPS asks for no more queues") {
  constexpr const char* kQueues = "CUDA_DEVICE_MAX_CONNECTIONS";
  const TemporaryDirectory pipes;
  const bool withMps = GENERATE(true, false);
  if (withMps) writeText(pipes / "control", "");
  setenv("CUDA_MPS_PIPE_DIRECTORY", pipes.path().c_str(), 1);
  unsetenv(kQueues);
  surveyGpus();
  unsetenv("CUDA_MPS_PIPE_DIRECTORY");
  CHECK((std::getenv(kQueues) == nullptr) == withMps);
}
#endif

TEST_CASE("Locks that hold on one node only are noticed") {
  const TemporaryDirectory folder;
  writeText(folder / "mounts",
            "root / ext4 rw 0 0\n"
            "a:/x /no/scratch lustre rw,localflock 0 0\n"
            "a:/y /no/scratch/safe nfs4 rw,local_lock=none 0 0\n"
            "a:/z /no/my\\040home nfs rw,local_lock=all 0 0\n");
  const auto isLocal = [&](const char* place) { return hasLocalLocks(place, (folder / "mounts").c_str()); };
  CHECK(isLocal("/no/scratch/run"));
  CHECK(isLocal("/no/my home"));
  CHECK_FALSE(isLocal("/no/scratch/safe/run"));
  CHECK_FALSE(isLocal("/no/scratch2"));

  const Listener log;
  {
    const WorkLock leader(folder.path(), 0);
    const WorkLock other(folder.path(), 1);
  }
  CHECK(log.heard == "");
  const WorkLock elsewhere(folder.path(), 1);
  CHECK_THAT(log.heard, says("hold on one node only"));
}

}  // namespace
}  // namespace hitstream::test
