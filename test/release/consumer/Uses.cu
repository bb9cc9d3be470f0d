// As Uses.cpp, for the headers that need nvcc.

template <class... T>
__device__ void use(const T&...) {}

#ifdef kernel_Block_cuh
#include "kernel/Block.cuh"
using namespace hitstream;
__global__ void USE(std::uint32_t* p) {
  const auto any = [](auto...) { return true; };
  const BlockTeam<kWarpSize> team;
  const Prefix prefix = blockPrefix<kWarpSize>(1);
  forEachInEvent(1, any);
  forEachLoaded<1, 1>(0, 1, any, any);
  team.forEach(1, any);
  team.forEachInStep(1, any);
  use(+kWholeWarp, lane(), lanesBelow(), eventThread(), eventThreads(), anyLane(true), roughInverse(1), roughSqrt(1),
      warpMax(1), warpSum(1), warpInclusiveSum(1), prefix.before, prefix.total, blockStarts<kWarpSize, 1>(p, any),
      blockSelect<kWarpSize, 2>(1, any, any), warpTakePlaces(p, 0, true), team.select(1, any, any),
      team.starts<1>(p, any), team.leads());
}
#endif

#ifdef kernel_Entry_cuh
#include "kernel/Entry.cuh"
struct Busy {
  static constexpr unsigned kThreads = hitstream::kThreadsPerMultiprocessor / hitstream::kMostBlocksPerMultiprocessor;
  static constexpr unsigned kBlocksPerMultiprocessor = 1;
  __device__ void onDevice(const hitstream::KernelContext& context) const {
    use(hitstream::contextOf(hitstream::KernelCall<Busy>{context, {}}));
  }
};
static_assert(hitstream::blocksPerMultiprocessor<Busy>() == 1);
HITSTREAM_DEVICE_KERNEL(Busy)
#endif
