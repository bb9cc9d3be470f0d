#pragma once

// Cooperation between the blocks of a kernel that sets kClusterBlocks and is launched with exactly that many. Before
// Hopper blocks cannot wait for each other, so the first stands for them all.

#include <cstdint>

#include "hitstream/kernel/Portable.h"

namespace hitstream {

#if __CUDA_ARCH__ >= 900
/// The blocks below this number take part. The others must return.
HS_DEVICE_INLINE std::uint32_t clusterBlocks() { return gridDim.x; }

/// As __syncthreads(), for all the blocks that take part.
HS_DEVICE_INLINE void syncCluster() {
  asm volatile("barrier.cluster.arrive.release; barrier.cluster.wait.acquire;" ::: "memory");
}
#else
HS_DEVICE_INLINE std::uint32_t clusterBlocks() { return 1; }
HS_DEVICE_INLINE void syncCluster() { __syncthreads(); }
#endif

}  // namespace hitstream
