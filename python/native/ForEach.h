#pragma once

#include "hitstream/kernel/Kernel.h"

namespace hitstream::python {

/// The kernel that calls `work(i)` for each i below `work.size()`, in any order.
template <class Work>
struct ForEach {
  static constexpr const char* kName = Work::kName;
  static constexpr unsigned kThreads = 256;
  static constexpr unsigned kBlocks = 128;

  Work work;

  void onHost(const KernelContext& /*context*/) const {
    for (std::size_t i = 0, size = work.size(); i < size; ++i) work(i);
  }
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

template <class Work>
void launchEach(auto& step, const Work& work) {
  step.launch({ForEach<Work>::kBlocks}, ForEach<Work>{work});
}

/// The first place below `size` for which `isBefore` is false, given that it holds for all before that.
template <class IsBefore>
HS_INLINE std::uint32_t firstNot(std::uint32_t size, IsBefore isBefore) {
  std::uint32_t low = 0;
  while (low < size) {
    const std::uint32_t middle = low + (size - low) / 2;
    if (isBefore(middle)) {
      low = middle + 1;
    } else {
      size = middle;
    }
  }
  return low;
}

}  // namespace hitstream::python
