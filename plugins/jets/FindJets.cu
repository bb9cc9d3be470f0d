#include "FindJets.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {
namespace {

struct Warp {
  /// What the lanes have read before is not overwritten under them.
  template <class F>
  __device__ void forEach(std::uint32_t size, F f) const {
    __syncwarp();
    for (std::uint32_t i = lane(); i < size; i += kWarpSize) f(i);
    __syncwarp();
  }

  template <class F>
  __device__ FindJets::Key least(std::uint32_t size, F key) const {
    FindJets::Key own = FindJets::kNoKey;
    for (std::uint32_t i = lane(); i < size; i += kWarpSize) own = min(own, key(i));
    const auto high = static_cast<std::uint32_t>(own >> 32);
    const std::uint32_t leastHigh = ~warpMax(~high);
    return FindJets::Key{leastHigh} << 32 | ~warpMax(high == leastHigh ? ~static_cast<std::uint32_t>(own) : 0);
  }

  __device__ bool leads() const { return lane() == 0; }
};

}  // namespace

__device__ void FindJets::onDevice(const KernelContext& context) const {
  constexpr std::uint32_t kNear = 192;
  __shared__ Cluster near[kNear];
  const std::uint32_t count = gather(BlockTeam<kThreads>{}, context);
  if (threadIdx.x >= kWarpSize) return;
  if (count > kNear) return join(Warp{}, clusters.data(), count);
  Warp{}.forEach(count, [&](std::uint32_t i) { near[i] = clusters[i]; });
  join(Warp{}, near, count);
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::FindJets)
