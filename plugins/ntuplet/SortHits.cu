#include "Search.h"
#include "kernel/Block.cuh"
#include "kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void SortHits::onDevice(const KernelContext& /*context*/) const {
  __shared__ std::uint32_t cursors[PhiBins::kCount];
  const BlockTeam<kThreads> team;
  const Span<std::uint32_t> layerStart = search.hits.layerStart;
  for (std::uint32_t hit = eventThread(), size = search.hits.size(); hit < size; hit += eventThreads()) {
    search.clearHit(hit);
  }
  for (std::uint32_t bucket = eventThread(); bucket < kBuckets; bucket += eventThreads()) search.clearBucket(bucket);

  // Each list has room for its whole layer.
  std::uint32_t room = 0;
  if (lane() < blockIdx.x) {
    const unsigned layer = search.topology.lists[lane()].layer;
    room = layerStart[layer + 1] - layerStart[layer] + SortedHits::kPadding;
  }
  for (unsigned step = kWarpSize / 2; step != 0; step /= 2) room += __shfl_xor_sync(kWholeWarp, room, step);

  const HitList list = search.topology.lists[blockIdx.x];
  const std::uint32_t first = layerStart[list.layer];
  const std::uint32_t size = layerStart[list.layer + 1] - first;
  const auto forEachMember = [&](auto f) {
#pragma unroll 2
    for (std::uint32_t i = threadIdx.x; i < size; i += kThreads) {
      const SearchHit hit = search.searchHit(first + i);
      if (DoubletCuts::mayStart(hit, list)) f(first + i, hit, cursors[PhiBins::of(static_cast<int>(hit.phi))]);
    }
    __syncthreads();
  };
  team.forEach(PhiBins::kCount, [&](std::uint32_t bin) { cursors[bin] = 0; });
  forEachMember([](std::uint32_t, const SearchHit&, std::uint32_t& count) { atomicAdd(&count, 1); });
  const std::uint32_t total = team.starts<PhiBins::kCount>(cursors, [&](unsigned bin) { return cursors[bin]; });
  team.forEach(PhiBins::kCount + 1, [&](std::uint32_t bin) {
    sorted.binStarts[blockIdx.x * (PhiBins::kCount + 1) + bin] = room + (bin < PhiBins::kCount ? cursors[bin] : total);
  });
  if (threadIdx.x < SortedHits::kPadding) sorted.entries[room + total + threadIdx.x] = {};
  forEachMember([&](std::uint32_t number, const SearchHit& hit, std::uint32_t& cursor) {
    const std::uint32_t place = room + atomicAdd(&cursor, 1);
    sorted.entries[place] = hit;
    sorted.hits[place] = number;
  });
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::SortHits)
