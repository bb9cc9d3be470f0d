#pragma once

#include "Grid.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream::pixel::general {

/// Sorts the seeds by the zones of their middle hits. Those that are followed together then cross the same layers,
/// which halves the steps that they take. The order decides no result. It is one block.
struct OrderSeeds {
  static constexpr const char* kName = "OrderSeeds";
  static constexpr unsigned kThreads = 256;

  Grid grid;
  /// See FindSeeds.
  List<std::uint32_t> seeds;
  Span<std::uint32_t> ordered;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel::general
