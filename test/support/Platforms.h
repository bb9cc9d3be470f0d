#pragma once

// The three kinds of device that a test of the runtime can have. Link test_simulator.

#include <cstdint>
#include <memory>

#include "hitstream/device/Device.h"
#include "hitstream/device/Gpus.h"
#include "hitstream/device/HostDriver.h"
#include "support/simulated/Simulator.h"

namespace hitstream::test {

enum class Platform : std::uint8_t { Cpu, Simulated, Gpu };

inline std::shared_ptr<Device> makeDevice(Platform platform, Simulator& simulator, AllocatorOptions options = {}) {
  if (platform == Platform::Simulated) return std::make_shared<Device>(simulator.makeDriver(), options);
  return std::make_shared<Device>(platform == Platform::Gpu ? makeCudaDriver(0) : makeHostDriver(), options);
}

}  // namespace hitstream::test

/// Ends a test case, as skipped, on a machine without a GPU.
#define NEED_GPU()                                                      \
  if (const auto survey = hitstream::surveyGpus(); survey.count == 0) { \
    hitstream::test::skip(survey.problem);                              \
    return;                                                             \
  }

/// Starts the body of function(Platform platform), and registers it for the CPU, the simulator and the GPU.
#define TEST_ON_EACH_PLATFORM(name, function)                                    \
  void function(Platform platform);                                              \
  TEST_CASE(name) { function(GENERATE(Platform::Cpu, Platform::Simulated)); }    \
  TEST_CASE(name " on the GPU", "[gpu]") { NEED_GPU() function(Platform::Gpu); } \
  void function(Platform platform)
