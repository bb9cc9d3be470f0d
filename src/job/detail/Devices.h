#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "hitstream/device/Gpus.h"
#include "hitstream/job/Settings.h"

namespace hitstream::job {

struct Devices {
  /// Each once.
  std::vector<std::shared_ptr<Device>> all;
  /// The device of each slot.
  std::vector<std::shared_ptr<Device>> slots;
};

struct GpuSystem {
  std::function<GpuSurvey()> survey = surveyGpus;
  std::function<std::unique_ptr<Driver>(int)> start = makeCudaDriver;
};

/// Starts the devices that the settings ask for, and logs what was found. Throws InputError if there is a driver but no
/// usable GPU, so that nobody times the CPU by accident.
Devices startDevices(const Settings& settings, unsigned streams, const GpuSystem& system = {});

/// The GPUs, of the `gpus` that it sees, that a rank uses. Fewer ranks than GPUs share them out, and more ranks share
/// a GPU. Neighbouring ranks get neighbouring GPUs, since both usually sit on one socket.
std::vector<int> gpusOfRank(GpuShare rank, unsigned gpus);

}  // namespace hitstream::job
