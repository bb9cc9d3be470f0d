#pragma once

#include "hitstream/device/Driver.h"

namespace hitstream {

/// A fault that names the kernel that caused it. Only LaunchMode::Synchronous can tell.
class KernelFault : public DeviceFault {
 public:
  using DeviceFault::DeviceFault;
};

}  // namespace hitstream
