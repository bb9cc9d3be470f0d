#include "Connect.h"
#include "Scanner.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {
namespace {

constexpr unsigned kSortThreads = SortHits::kThreads;
using SortTeam = BlockTeam<kSortThreads>;

/// `counts` is work space of PhiBins::kCount.
HS_DEVICE_INLINE void judgeWork(const KernelContext& context, const Search& search, std::uint32_t* counts) {
  static_assert(kLayers * Search::kSectors <= PhiBins::kCount);
  const SortTeam team;
  team.forEach(PhiBins::kCount, [&](std::uint32_t i) { counts[i] = 0; });
  const Hits hits = search.hits;
  for (unsigned layer = 0; layer < kLayers; ++layer) {
    const std::uint32_t first = hits.layerStart[layer];
    forEachLoaded<8, kSortThreads>(
        threadIdx.x, hits.layerStart[layer + 1] - first, [&](std::uint32_t i) { return hits.shapes[first + i].phi; },
        [&](std::uint32_t, int phi) {
          atomicAdd(&counts[layer * Search::kSectors + PhiBins::of(phi) / Search::kBinsPerSector], 1);
        });
  }
  __syncthreads();
  if (threadIdx.x >= kWarpSize) return;
  atomic::Key64 triplets = 0;
  for (unsigned sector = lane(); sector < Search::kSectors; sector += kWarpSize) {
    triplets += search.combinationsFrom(
        sector, [&](unsigned layer, unsigned at) { return counts[layer * Search::kSectors + at]; });
  }
  for (unsigned step = kWarpSize / 2; step != 0; step /= 2) triplets += __shfl_xor_sync(kWholeWarp, triplets, step);
  search.affords(context, triplets);
}

HS_DEVICE_INLINE void sortList(const Search& search, const SortedHits sorted, unsigned number, std::uint32_t* cursors) {
  const SortTeam team;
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
      forEachLoaded<6, kSortThreads>(threadIdx.x, size, binOf, [&](std::uint32_t i, unsigned bin) {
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
  const std::uint32_t total = team.starts<PhiBins::kCount>(cursors, [&](unsigned bin) { return cursors[bin]; });
  team.forEach(PhiBins::kCount + 1, [&](std::uint32_t bin) {
    sorted.binStarts[number * (PhiBins::kCount + 1) + bin] = room + (bin < PhiBins::kCount ? cursors[bin] : total);
  });
  forEachMember(
      [&](std::uint32_t hit, std::uint32_t& cursor) { sorted.hits[room + atomicAdd(&cursor, 1)] = {hit, list.layer}; });

  const DoubletCuts cuts = search.doubletCuts;
  const std::uint32_t couples = (total + 1) / 2;
  if (threadIdx.x < SortedHits::kPadding / 2) sorted.couples[room / 2 + couples + threadIdx.x] = {};
  forEachLoaded<2, kSortThreads>(
      threadIdx.x, couples,
      [&](std::uint32_t i) {
        const SearchHit a = search.searchHit(sorted.hits[room + 2 * i].number);
        const SearchHit b = search.searchHit(sorted.hits[room + min(2 * i + 1, total - 1)].number);
        return HitCouple{HalfBounds::halvesOf(cuts, a, b, number < kBarrelLayers), {{a.r, a.z}, {b.r, b.z}}};
      },
      [&](std::uint32_t i, const HitCouple& couple) { sorted.couples[room / 2 + i] = couple; });
}

}  // namespace

__device__ void SortHits::onDevice(const KernelContext& context) const {
  __shared__ std::uint32_t cursors[PhiBins::kCount];
  const Search local = search;
  for (std::uint32_t hit = eventThread(), size = local.hits.size(); hit < size; hit += eventThreads()) {
    local.clearHit(hit);
  }
  for (std::uint32_t bucket = eventThread(); bucket < kBuckets; bucket += eventThreads()) local.clearBucket(bucket);
  if (blockIdx.x == 0) {
    judgeWork(context, search, cursors);
  } else {
    sortList(local, sorted, blockIdx.x - 1, cursors);
  }
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::SortHits)
