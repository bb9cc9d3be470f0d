#pragma once

#include "hitstream/kernel/Kernel.h"

namespace hitstream {

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900
inline constexpr unsigned kThreadsPerMultiprocessor = 2048;
inline constexpr unsigned kMostBlocksPerMultiprocessor = 32;
#else
/// What every other architecture has at least.
inline constexpr unsigned kThreadsPerMultiprocessor = 1024;
inline constexpr unsigned kMostBlocksPerMultiprocessor = 16;
#endif

/// A kernel can set kBlocksPerMultiprocessor to limit its registers.
template <class K>
constexpr unsigned blocksPerMultiprocessor() {
  if constexpr (requires { K::kBlocksPerMultiprocessor; }) {
    constexpr unsigned kWanted = K::kBlocksPerMultiprocessor;
    return kWanted <= kMostBlocksPerMultiprocessor && kWanted * K::kThreads <= kThreadsPerMultiprocessor ? kWanted : 0;
  } else {
    return 0;
  }
}

/// The context of a call. A whole warp reads it, each lane from another sector of the call. That brings all the
/// arguments into the cache at once, where the kernel would otherwise wait for each at its first use. Blocks of one
/// warp are so many to a multiprocessor that they find the arguments there already.
template <class K>
HS_DEVICE_INLINE KernelContext contextOf(const KernelCall<K>& call) {
  constexpr unsigned kLanes = 32;
  constexpr unsigned kSectorWords = 32 / sizeof(std::uintptr_t);
  constexpr unsigned kLastWord = sizeof(call) / sizeof(std::uintptr_t) - 1;
  KernelContext context = call.context;
  if constexpr (K::kThreads % kLanes == 0 && K::kThreads > kLanes) {
    const unsigned word = min(threadIdx.x % kLanes * kSectorWords, kLastWord);
    const std::uintptr_t first = __shfl_sync(~0U, reinterpret_cast<const std::uintptr_t*>(&call)[word], 0);
    static_assert(offsetof(KernelContext, status) == 0);
    context.status = reinterpret_cast<EventStatus*>(first);
  }
  return context;
}

template <class K>
HS_DEVICE_INLINE void enter(const KernelCall<K>& call) {
  if (!contextOf(call).abandoned()) call.kernel.onDevice(call.context);
}

template <class K>
__global__ void __launch_bounds__(K::kThreads, blocksPerMultiprocessor<K>())
    run(const KernelCall<K>* __restrict__ calls) {
  enter(calls[blockIdx.y]);
}

template <class K>
__global__ void __launch_bounds__(K::kThreads, blocksPerMultiprocessor<K>())
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
    __cluster_dims__(K::kClusterBlocks, 1, 1)
#endif
        runInClusters(const KernelCall<K>* __restrict__ calls) {
  enter(calls[blockIdx.y]);
}

template <class K>
const void* globalFunction() {
  if constexpr (requires { K::kClusterBlocks; }) {
    return reinterpret_cast<const void*>(&runInClusters<K>);
  } else {
    return reinterpret_cast<const void*>(&run<K>);
  }
}

}  // namespace hitstream

/// Makes K launchable on a GPU. Use it once, at global scope, after the definition of K::onDevice.
#define HITSTREAM_DEVICE_KERNEL(K)          \
  template <>                               \
  const void* hitstream::deviceEntry<K>() { \
    return hitstream::globalFunction<K>();  \
  }
