#include "FitTracks.h"
#include "OrderSeeds.h"
#include "SortIntoGrid.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel::general {
namespace {

template <unsigned Threads>
struct SummingTeam : BlockTeam<Threads> {
  HS_DEVICE_INLINE std::uint32_t startsInPlace(std::uint32_t* counts, std::uint32_t size, std::uint32_t first) const {
    constexpr unsigned kItems = 8;
#pragma unroll 1
    for (std::uint32_t base = 0; base < size; base += Threads * kItems) {
      const std::uint32_t own = base + threadIdx.x * kItems;
      std::uint32_t items[kItems];
      std::uint32_t sum = 0;
      HS_UNROLL
      for (unsigned i = 0; i < kItems; ++i) sum += items[i] = own + i < size ? counts[own + i] : 0;
      Prefix prefix = blockPrefix<Threads>(sum);
      HS_UNROLL
      for (unsigned i = 0; i < kItems; ++i) {
        if (own + i < size) counts[own + i] = first + prefix.before;
        prefix.before += items[i];
      }
      first += prefix.total;
    }
    __syncthreads();
    return first;
  }
};

}  // namespace

HS_DEVICE void SortIntoGrid::onDevice(const KernelContext& /*context*/) const {
  sort(SummingTeam<kThreads>{}, blockIdx.x);
}

HS_DEVICE void OrderSeeds::onDevice(const KernelContext& /*context*/) const {
  __shared__ std::uint32_t starts[Detector::kMaxLayers * kZones];
  const SummingTeam<kThreads> team;
  const auto forEachSeed = [&](auto use) {
    const auto withZone = [&](std::uint32_t i) { return uint2{seeds[i], grid.traits[seeds[i] / kMostSeeds].zone()}; };
    forEachLoaded<4, kThreads>(threadIdx.x, seeds.size(), withZone,
                               [&](std::uint32_t, uint2 seed) { use(seed.x, seed.y); });
    __syncthreads();
  };
  team.forEach(grid.plan.zones.size(), [&](std::uint32_t zone) { starts[zone] = 0; });
  forEachSeed([&](std::uint32_t /*seed*/, std::uint32_t zone) { atomicAdd(&starts[zone], 1U); });
  team.startsInPlace(starts, grid.plan.zones.size(), 0);
  forEachSeed([&](std::uint32_t seed, std::uint32_t zone) { ordered[atomicAdd(&starts[zone], 1U)] = seed; });
}

HS_DEVICE void SettleClaims::onDevice(const KernelContext& /*context*/) const {
  forEachInEvent(candidates.size(), [&](std::uint32_t i) { settle(i); });
}

HS_DEVICE void FitTracks::onDevice(const KernelContext& /*context*/) const {
  forEachInEvent(accepted.tracks.size(), [&](std::uint32_t i) { fit(i); });
}

HS_DEVICE void ListTracks::onDevice(const KernelContext& /*context*/) const { list(SummingTeam<kThreads>{}); }

}  // namespace hitstream::pixel::general

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::general::SortIntoGrid)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::general::OrderSeeds)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::general::SettleClaims)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::general::FitTracks)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::general::ListTracks)
