#include "FillHistograms.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void FillHistograms::onDevice(const KernelContext& /*context*/) const {
  __shared__ std::uint32_t counters[kMostCounters];
  const BlockTeam<kThreads> team;
  run(team, counters);
  team.forEach(result.size(), [&](std::uint32_t i) { result[i] = counters[i]; });
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::FillHistograms)
