#pragma once

#include "kernel/Kernel.h"

namespace hitstream {

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900
inline constexpr unsigned kThreadsPerMultiprocessor = 2048;
#else
/// What every other architecture has at least.
inline constexpr unsigned kThreadsPerMultiprocessor = 1024;
#endif

/// A kernel can set kBlocksPerMultiprocessor to limit its registers.
template <class K>
constexpr unsigned blocksPerMultiprocessor() {
  if constexpr (requires { K::kBlocksPerMultiprocessor; }) {
    return K::kBlocksPerMultiprocessor * K::kThreads <= kThreadsPerMultiprocessor ? K::kBlocksPerMultiprocessor : 0;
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
