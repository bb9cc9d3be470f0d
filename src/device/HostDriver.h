#pragma once

#include <memory>

#include "hitstream/device/Driver.h"

namespace hitstream {

/// The CPU as a device: it runs each kernel's onHost in the calling thread.
std::unique_ptr<Driver> makeHostDriver();

/// Runs the host traversal of `launch` for each of its events.
void runOnHost(const Launch& launch);

}  // namespace hitstream
