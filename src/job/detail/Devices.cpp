#include "hitstream/job/detail/Devices.h"

#include <sched.h>

#include <thread>

#include "hitstream/base/Log.h"
#include "hitstream/device/Gpus.h"
#include "hitstream/device/HostDriver.h"

namespace hitstream::job {
namespace {

/// Empty if the job is to run on the CPU.
std::vector<int> chooseGpus(const Settings& settings, unsigned streams) {
  if (settings.backend == BackendChoice::Cpu) {
    if (!settings.devices.empty()) throw InputError("--devices names GPUs, but --backend cpu uses none");
    if (settings.program == "cuda") report("Found 0 devices\nUsing the CPU backend, as asked.");
    return {};
  }
  const GpuSurvey survey = surveyGpus();
  if (!survey.driverInstalled && settings.backend == BackendChoice::Auto && settings.devices.empty()) {
    report("Found 0 devices\nUsing the CPU backend, since this machine has no CUDA driver.");
    return {};
  }
  if (survey.count == 0) throw InputError("no usable GPU: {}; --backend cpu runs on the CPU", survey.problem);
  report("Found {} devices", survey.count);
  std::vector<int> chosen = settings.devices;
  if (chosen.empty()) chosen = gpusOfRank(settings.rank, static_cast<unsigned>(survey.count));
  for (const int ordinal : chosen) {
    if (ordinal < 0 || ordinal >= survey.count) {
      throw InputError("--devices names GPU {}, but the visible ones are 0 to {}", ordinal, survey.count - 1);
    }
  }
  if (chosen.size() > streams) {
    report("Using {} of {} GPUs, since there are no more streams.", streams, chosen.size());
    chosen.resize(streams);
  }
  return chosen;
}

}  // namespace

std::vector<int> gpusOfRank(const Rank& rank, unsigned gpus) {
  const unsigned first = rank.indexOnMachine * gpus / rank.countOnMachine;
  const unsigned end = (rank.indexOnMachine + 1) * gpus / rank.countOnMachine;
  std::vector<int> chosen{static_cast<int>(first)};
  for (unsigned gpu = first + 1; gpu < end; ++gpu) chosen.push_back(static_cast<int>(gpu));
  return chosen;
}

unsigned allowedCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return std::max(1U, std::thread::hardware_concurrency());
  return static_cast<unsigned>(CPU_COUNT(&cores));
}

Devices startDevices(const Settings& settings, unsigned streams) {
  Devices devices;
  for (const int ordinal : chooseGpus(settings, streams)) {
    devices.all.push_back(std::make_shared<Device>(makeCudaDriver(ordinal), settings.allocator));
  }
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
