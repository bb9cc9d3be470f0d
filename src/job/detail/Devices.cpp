#include "hitstream/job/detail/Devices.h"

#include <algorithm>

#include "hitstream/base/Log.h"
#include "hitstream/device/HostDriver.h"

namespace hitstream::job {
namespace {

using Started = std::vector<std::shared_ptr<Device>>;

/// Starts no more than `most`. One that nobody has asked for is skipped if it does not start.
void startEach(const std::vector<int>& ordinals, const Settings& settings, std::size_t most, const GpuSystem& system,
               Started& started) {
  for (const int ordinal : ordinals) {
    if (started.size() == most) return;
    try {
      started.push_back(std::make_shared<Device>(system.start(ordinal), settings.allocator));
    } catch (const Error& error) {
      if (!settings.devices.empty()) throw InputError("--devices names GPU {}, but {}", ordinal, error.what());
      logNote("GPU {} is skipped: {}", ordinal, error.what());
    }
  }
}

/// Empty if the job is to run on the CPU.
Started startGpus(const Settings& settings, unsigned streams, const GpuSystem& system) {
  if (settings.backend == BackendChoice::Cpu) {
    if (!settings.devices.empty()) throw InputError("--devices names GPUs, but --backend cpu uses none");
    if (settings.program == "cuda") report("Found 0 devices\nUsing the CPU backend, as asked.");
    return {};
  }
  const GpuSurvey survey = system.survey();
  if (!survey.driverInstalled && settings.backend == BackendChoice::Auto && settings.devices.empty()) {
    report("Found 0 devices\nUsing the CPU backend, since this machine has no CUDA driver.");
    return {};
  }
  if (survey.count == 0) throw InputError("no usable GPU: {}; --backend cpu runs on the CPU", survey.problem);
  report("Found {} devices", survey.count);
  const auto visible = static_cast<unsigned>(survey.count);
  const std::vector<int> chosen = settings.devices.empty() ? gpusOfRank(settings.gpuShare, visible) : settings.devices;
  for (const int ordinal : chosen) {
    if (ordinal < 0 || ordinal >= survey.count) {
      throw InputError("--devices names GPU {}, but the visible ones are 0 to {}", ordinal, survey.count - 1);
    }
  }
  Started started;
  startEach(chosen, settings, streams, system, started);
  if (started.size() == streams && chosen.size() > streams) {
    report("Using {} of {} GPUs, since there are no more streams.", streams, chosen.size());
  }
  if (!started.empty()) return started;
  // A rank without a GPU of its own shares another's.
  std::vector<int> others = gpusOfRank({}, visible);
  std::erase_if(others, [&](int ordinal) { return std::ranges::count(chosen, ordinal) != 0; });
  startEach(others, settings, 1, system, started);
  if (started.empty()) throw InputError("no usable GPU: none of those visible starts; --backend cpu runs on the CPU");
  return started;
}

}  // namespace

std::vector<int> gpusOfRank(GpuShare rank, unsigned gpus) {
  const unsigned first = rank.index * gpus / rank.count;
  const unsigned end = (rank.index + 1) * gpus / rank.count;
  std::vector<int> chosen{static_cast<int>(first)};
  for (unsigned gpu = first + 1; gpu < end; ++gpu) chosen.push_back(static_cast<int>(gpu));
  return chosen;
}

Devices startDevices(const Settings& settings, unsigned streams, const GpuSystem& system) {
  Devices devices{startGpus(settings, streams, system), {}};
  const std::size_t gpus = devices.all.size();
  for (std::size_t i = 0; gpus != 0 && i < streams; ++i) devices.slots.push_back(devices.all[i % gpus]);

  const unsigned cpuSlots = settings.cpuStreams + (gpus == 0 ? streams : 0);
  if (cpuSlots != 0) {
    devices.all.push_back(std::make_shared<Device>(makeHostDriver(), settings.allocator));
    devices.slots.insert(devices.slots.end(), cpuSlots, devices.all.back());
  }
  return devices;
}

}  // namespace hitstream::job
