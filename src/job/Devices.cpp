#include "hitstream/job/Devices.h"

#include "hitstream/base/Log.h"
#include "hitstream/device/Gpus.h"
#include "hitstream/device/HostDriver.h"
#include "hitstream/job/GpuBinding.h"

namespace hitstream {
namespace {

/// Empty if the job is to run on the CPU.
std::vector<int> chooseGpus(const Options& options, NodePlace place) {
  if (options.backend == BackendChoice::Cpu) {
    if (!options.devices.empty()) throw InputError("--devices names GPUs, but --backend cpu uses none");
    if (options.program == Program::Cuda) report("Found 0 devices\nUsing the CPU backend, as asked.");
    return {};
  }
  const GpuSurvey survey = surveyGpus();
  if (!survey.driverInstalled && options.backend == BackendChoice::Auto && options.devices.empty()) {
    report("Found 0 devices\nUsing the CPU backend, since this machine has no CUDA driver.");
    return {};
  }
  if (survey.count == 0) throw InputError("no usable GPU: {}; --backend cpu runs on the CPU", survey.problem);
  report("Found {} devices", survey.count);
  std::vector<int> chosen = options.devices;
  if (chosen.empty()) chosen = gpusOfRank(place, static_cast<unsigned>(survey.count));
  for (const int ordinal : chosen) {
    if (ordinal < 0 || ordinal >= survey.count) {
      throw InputError("--devices names GPU {}, but the visible ones are 0 to {}", ordinal, survey.count - 1);
    }
  }
  if (chosen.size() > options.streams) {
    report("Using {} of {} GPUs, since there are no more streams.", options.streams, chosen.size());
    chosen.resize(options.streams);
  }
  return chosen;
}

}  // namespace

Devices startDevices(const Options& options, NodePlace place) {
  Devices devices;
  for (const int ordinal : chooseGpus(options, place)) {
    devices.all.push_back(std::make_shared<Device>(makeCudaDriver(ordinal), options.allocator));
  }
  const std::size_t gpus = devices.all.size();
  for (std::size_t i = 0; gpus != 0 && i < options.streams; ++i) devices.slots.push_back(devices.all[i % gpus]);

  const unsigned cpuSlots = options.cpuStreams + (gpus == 0 ? options.streams : 0);
  if (cpuSlots != 0) {
    devices.all.push_back(std::make_shared<Device>(makeHostDriver(), options.allocator));
    devices.slots.insert(devices.slots.end(), cpuSlots, devices.all.back());
  }
  return devices;
}

}  // namespace hitstream
