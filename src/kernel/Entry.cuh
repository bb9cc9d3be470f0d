#pragma once

#include "kernel/Kernel.h"

namespace hitstream {

/// A kernel can set kBlocksPerMultiprocessor to limit its registers.
template <class K>
constexpr unsigned blocksPerMultiprocessor() {
  if constexpr (requires { K::kBlocksPerMultiprocessor; }) {
    return K::kBlocksPerMultiprocessor;
  } else {
    return 0;
  }
}

template <class K>
__global__ void __launch_bounds__(K::kThreads, blocksPerMultiprocessor<K>())
    run(const KernelCall<K>* __restrict__ calls) {
  const KernelCall<K>& call = calls[blockIdx.y];
  if (!call.context.abandoned()) call.kernel.onDevice(call.context);
}

}  // namespace hitstream

/// Makes K launchable on a GPU. Use it once, at global scope, after the definition of K::onDevice.
#define HITSTREAM_DEVICE_KERNEL(K)                            \
  template <>                                                 \
  const void* hitstream::deviceEntry<K>() {                   \
    return reinterpret_cast<const void*>(&hitstream::run<K>); \
  }
