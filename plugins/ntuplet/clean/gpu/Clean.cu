#include "clean/gpu/Clean.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Cluster.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {
namespace {

/// barrier() joins the first `joinedBlocks`. The kernel is a copy, since the barrier of a cluster empties the cache.
template <class Barrier>
HS_DEVICE_INLINE void takeSteps(const Clean kernel, std::uint32_t joinedBlocks, Barrier barrier) {
  const std::uint32_t threads = (kernel.endStep - kernel.firstStep > 1 ? joinedBlocks : gridDim.x) * blockDim.x;
  const std::uint32_t own = eventThread();
  if (own >= threads) return;
  const List<Candidate> candidates = kernel.cleaning.candidates;
  const std::uint32_t size = candidates.size();
  if (kernel.firstStep == 0) {
    for (std::uint32_t hit = own; hit < kernel.cleaning.hitClaims.size(); hit += threads)
      kernel.cleaning.hitClaims[hit] = 0;
  }
  // A thread keeps its first track in registers.
  Candidate kept = own < size ? candidates[own] : Candidate{};
  const std::uint32_t keptRounds = kept.rounds;
#pragma unroll 1
  for (unsigned step = kernel.firstStep;;) {
    if (own < size) kernel.take(step, kept);
#pragma unroll 1
    for (std::uint32_t i = own + threads; i < size; i += threads) {
      Candidate further = candidates[i];
      const std::uint32_t rounds = further.rounds;
      kernel.take(step, further);
      if (further.rounds != rounds) candidates[i].rounds = further.rounds;
    }
    if (++step == kernel.endStep) break;
    barrier();
  }
  if (kept.rounds != keptRounds) candidates[own].rounds = kept.rounds;
}

}  // namespace

__device__ void Clean::onDevice(const KernelContext& /*context*/) const {
  takeSteps(*this, 1, [] { __syncthreads(); });
}

__device__ void CleanAlone::onDevice(const KernelContext& /*context*/) const {
  takeSteps(*this, clusterBlocks(), [] { syncCluster(); });
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Clean)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::CleanAlone)
