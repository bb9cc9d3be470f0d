#pragma once

#include <memory>
#include <vector>

#include "app/ranges/Network.h"
#include "app/run/Options.h"
#include "device/Device.h"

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
