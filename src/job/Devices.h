#pragma once

#include <memory>
#include <vector>

#include "hitstream/device/Device.h"
#include "hitstream/job/Options.h"
#include "hitstream/ranges/Network.h"

namespace hitstream {

struct Devices {
  /// Each once.
  std::vector<std::shared_ptr<Device>> all;
  /// The device of each slot.
  std::vector<std::shared_ptr<Device>> slots;
};

/// Starts the devices that the options ask for, and prints what was found. Throws InputError if there is a driver but
/// no usable GPU, so that nobody times the CPU by accident. Without --devices, `place` says which GPUs to take.
Devices startDevices(const Options& options, NodePlace place = {});

}  // namespace hitstream
