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
  /// The same for processes of one machine that see the same GPUs, whatever their numbers.
  std::uint32_t fingerprint = 0;
};

/// Looks for GPUs. Call it before other threads start, since it may set a variable of the environment.
GpuSurvey surveyGpus();

/// The driver of the visible GPU with this number. Throws if that is busy, or if the build has no code for it.
std::unique_ptr<Driver> makeCudaDriver(int ordinal);

}  // namespace hitstream
