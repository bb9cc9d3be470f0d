#include "clean/gpu/Clean.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Cluster.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void Clean::onDevice(const KernelContext& /*context*/) const {
  // A barrier empties the cache, so the arguments are kept in registers.
  const Clean kernel = *this;
  const std::uint32_t threads = (endStep - firstStep > 1 ? clusterBlocks() : gridDim.x) * kThreads;
  const std::uint32_t own = eventThread();
  if (own >= threads) return;
  const List<Candidate> candidates = kernel.cleaning.candidates;
  const std::uint32_t size = candidates.size();
  if (firstStep == 0) {
    for (std::uint32_t hit = own; hit < cleaning.hitClaims.size(); hit += threads) kernel.cleaning.hitClaims[hit] = 0;
  }
  // So is a thread's first track, which in a usual event is its only one.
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
    syncCluster();
  }
  if (kept.rounds != keptRounds) candidates[own].rounds = kept.rounds;
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Clean)
