#pragma once

#include "clean/Cleaning.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream::pixel {

struct CleanOnHost : Cleaning {
  static constexpr const char* kName = "Clean";

  void onHost(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
