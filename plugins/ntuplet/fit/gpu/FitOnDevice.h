#pragma once

#include "fit/Fit.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream::pixel {

/// The GPU fits one track in each thread. The variants are separate kernels, so that the usual one needs few registers.
template <FitMethod Method, unsigned MostHits>
struct Fit {
  static constexpr const char* kName = "Fit";
  static constexpr unsigned kThreads = 64;
  static constexpr unsigned kBlocks = 48;
  static constexpr unsigned kSpreadAlone = 3;
  static constexpr unsigned kBlocksPerMultiprocessor = MostHits == 4 ? 8 : 1;

  Fitting fitting;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

using BrokenLineFit = Fit<FitMethod::BrokenLine, 4>;
using LongBrokenLineFit = Fit<FitMethod::BrokenLine, 5>;
using RiemannFit = Fit<FitMethod::Riemann, 5>;

}  // namespace hitstream::pixel
