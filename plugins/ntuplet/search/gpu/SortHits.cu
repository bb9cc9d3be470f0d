#include "hitstream/kernel/Entry.cuh"
#include "search/gpu/Connect.h"
#include "search/gpu/Scanner.cuh"

namespace hitstream::pixel {
namespace {

/// `counts` is work space of PhiBins::kCount.
template <unsigned Threads>
HS_DEVICE_INLINE void judgeWork(const KernelContext& context, const Search& search, std::uint32_t* counts) {
  static_assert(kLayers * Search::kSectors <= PhiBins::kCount);
  __shared__ atomic::Key64 total;
  std::uint32_t layerEnds[kLayers];
#pragma unroll
  for (unsigned layer = 0; layer < kLayers; ++layer) layerEnds[layer] = search.hits.layerStart[layer + 1];
  if (threadIdx.x == 0) total = 0;
  BlockTeam<Threads>().forEach(PhiBins::kCount, [&](std::uint32_t i) { counts[i] = 0; });
  const HitShape* shapes = search.hits.shapes.data();
  forEachLoaded<8, Threads>(
      threadIdx.x, layerEnds[kLayers - 1], [&](std::uint32_t hit) { return shapes[hit].phi; },
      [&](std::uint32_t hit, int phi) {
        unsigned layer = 0;
#pragma unroll
        for (unsigned k = 0; k + 1 < kLayers; ++k) layer += hit >= layerEnds[k] ? 1 : 0;
        atomicAdd(&counts[layer * Search::kSectors + PhiBins::of(phi) / Search::kBinsPerSector], 1);
      });
  __syncthreads();
  atomic::Key64 triplets = 0;
  for (unsigned i = threadIdx.x; i < search.topology.junctions.size() * Search::kSectors; i += Threads) {
    triplets +=
        search.combinationsFrom(search.topology.junctions[i / Search::kSectors], i % Search::kSectors,
                                [&](unsigned layer, unsigned at) { return counts[layer * Search::kSectors + at]; });
  }
  for (unsigned step = kWarpSize / 2; step != 0; step /= 2) triplets += __shfl_xor_sync(kWholeWarp, triplets, step);
  if (lane() == 0 && triplets != 0) atomicAdd(&total, triplets);
  __syncthreads();
  if (threadIdx.x == 0) search.affords(context, total);
}

template <unsigned Threads>
HS_DEVICE_INLINE void sortList(const Search& search, const SortedHits sorted, unsigned number, std::uint32_t* cursors) {
  static_assert(kMaxLists <= kWarpSize);
  const BlockTeam<Threads> team;
  const Span<std::uint32_t> layerStart = search.hits.layerStart;
  // Each list has room for its whole layer.
  std::uint32_t room = 0;
  if (lane() < number) {
    const unsigned layer = search.topology.lists[lane()].layer;
    room = ((layerStart[layer + 1] - layerStart[layer] + 1) & ~1U) + SortedHits::kPadding;
  }
  room = warpSum(room);

  const HitList list = search.topology.lists[number];
  const std::uint32_t first = layerStart[list.layer];
  const std::uint32_t size = layerStart[list.layer + 1] - first;
  const bool wholeLayer = number < kLayers;
  const auto forEachMember = [&](auto f) {
    const auto visit = [&](auto binOf) {
      forEachLoaded < Threads<1024 ? 6 : 3, Threads>(
                          threadIdx.x, size, binOf,
                          [&](std::uint32_t i, unsigned bin) {
                            if (bin != kNone) f(first + i, cursors[bin]);
                          });
    };
    if (wholeLayer) {
      const HitShape* shapes = &search.hits.shapes[first];
      visit([&](std::uint32_t i) { return PhiBins::of(shapes[i].phi); });
    } else {
      visit([&](std::uint32_t i) {
        const SearchHit hit = search.searchHit(first + i);
        return DoubletCuts::mayStart(hit, list) ? PhiBins::of(static_cast<int>(hit.phi)) : kNone;
      });
    }
    __syncthreads();
  };
  team.forEach(PhiBins::kCount, [&](std::uint32_t bin) { cursors[bin] = 0; });
  forEachMember([](std::uint32_t, std::uint32_t& count) { atomicAdd(&count, 1); });
  const std::uint32_t total =
      team.template starts<PhiBins::kCount>(cursors, [&](unsigned bin) { return cursors[bin]; });
  team.forEach(PhiBins::kCount + 1, [&](std::uint32_t bin) {
    sorted.binStarts[number * (PhiBins::kCount + 1) + bin] = room + (bin < PhiBins::kCount ? cursors[bin] : total);
  });
  forEachMember(
      [&](std::uint32_t hit, std::uint32_t& cursor) { sorted.hits[room + atomicAdd(&cursor, 1)] = {hit, list.layer}; });

  const DoubletCuts cuts = search.doubletCuts;
  const std::uint32_t couples = (total + 1) / 2;
  if (threadIdx.x < SortedHits::kPadding / 2) sorted.couples[room / 2 + couples + threadIdx.x] = {};
  forEachLoaded<2, Threads>(
      threadIdx.x, couples,
      [&](std::uint32_t i) {
        const SearchHit a = search.searchHit(sorted.hits[room + 2 * i].number);
        const SearchHit b = search.searchHit(sorted.hits[room + min(2 * i + 1, total - 1)].number);
        return HitCouple{HalfBounds::halvesOf(cuts, a, b, number < kBarrelLayers), {{a.r, a.z}, {b.r, b.z}}};
      },
      [&](std::uint32_t i, const HitCouple& couple) { sorted.couples[room / 2 + i] = couple; });
}

template <unsigned Threads>
HS_DEVICE_INLINE void sortHits(const SortHits& kernel, const KernelContext& context) {
  __shared__ std::uint32_t cursors[PhiBins::kCount];
  const Search search = kernel.search;
  const Span<std::uint32_t> ending = kernel.ending;
  for (std::uint32_t hit = eventThread(); hit < ending.size(); hit += eventThreads()) ending[hit] = kNone;
  if (blockIdx.x == 0) {
    judgeWork<Threads>(context, kernel.search, cursors);
  } else {
    sortList<Threads>(search, kernel.sorted, blockIdx.x - 1, cursors);
  }
}

}  // namespace

__device__ void SortHits::onDevice(const KernelContext& context) const { sortHits<kThreads>(*this, context); }

__device__ void SortHitsAlone::onDevice(const KernelContext& context) const { sortHits<kThreads>(*this, context); }

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::SortHits)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::SortHitsAlone)
