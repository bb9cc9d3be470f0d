#pragma once

#include <memory>
#include <vector>

#include "hitstream/job/Settings.h"

namespace hitstream::job {

struct Devices {
  /// Each once.
  std::vector<std::shared_ptr<Device>> all;
  /// The device of each slot.
  std::vector<std::shared_ptr<Device>> slots;
};

/// Starts the devices that the settings ask for, and logs what was found. Throws InputError if there is a driver but no
/// usable GPU, so that nobody times the CPU by accident.
Devices startDevices(const Settings& settings, unsigned streams);

/// The GPUs, of the `gpus` on its machine, that a rank uses. Fewer ranks than GPUs share them out, and more ranks share
/// a GPU. Neighbouring ranks get neighbouring GPUs, since both usually sit on one socket.
std::vector<int> gpusOfRank(const Rank& rank, unsigned gpus);

/// The cores that this thread may run on.
unsigned allowedCores();

}  // namespace hitstream::job
