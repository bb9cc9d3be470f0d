#pragma once

#include <memory>
#include <string>

#include "hitstream/device/Driver.h"

namespace hitstream {

struct GpuSurvey {
  /// Whether the machine has NVIDIA's driver, usable or not.
  bool driverInstalled = false;
  int count = 0;
  /// Why the count is 0.
  std::string problem;
};

/// Looks for GPUs. Call it before other threads start, since it may set a variable of the environment.
GpuSurvey surveyGpus();

/// The driver of the visible GPU with this number. Throws if that cannot be started.
std::unique_ptr<Driver> makeCudaDriver(int ordinal);

}  // namespace hitstream
