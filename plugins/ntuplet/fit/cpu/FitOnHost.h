#pragma once

#include "fit/Fit.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream::pixel {

/// The CPU fits one track in each SIMD lane.
struct FitOnHost {
  static constexpr const char* kName = "FitOnHost";

  Fitting fitting;
  FitMethod method;

  void onHost(const KernelContext& context) const;
};

/// The usual fit, on at most four hits, in SIMD.
void brokenLinesOnHost(const Fitting& fitting);

}  // namespace hitstream::pixel
