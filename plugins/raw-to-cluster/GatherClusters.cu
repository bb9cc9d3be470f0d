#include "Kernels.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {
namespace {

/// A Cluster in transit. Taking its narrow fields apart would make a thread wait for its load at once.
struct ClusterWords {
  uint4 low;
  uint4 high;

  HS_DEVICE_INLINE std::uint16_t module() const { return static_cast<std::uint16_t>(low.x); }
};
static_assert(sizeof(ClusterWords) == sizeof(Cluster) && offsetof(Cluster, module) == 0);

}  // namespace

__device__ void GatherClusters::onDevice(const KernelContext& context) const {
  static_assert(kUnitsPerBlock * kWarpSize == kThreads);
  const std::uint32_t unit = eventThread() / kWarpSize;
  const std::uint32_t count = unit < found.units.size() ? found.perUnit[unit] : 0;
  const auto* source = reinterpret_cast<const ClusterWords*>(found.clusters.data());
  if (unit < found.units.size()) source += found.units[unit].begin + lane();
  // Clusters are loaded one step before they are needed.
  ClusterWords next{};
  if (lane() < count) next = *source;

  // Every block finds the modules' starts for itself, which costs less than another launch.
  __shared__ std::uint32_t cursors[kModules];
  std::uint32_t modules = 0;
  const std::uint32_t total = blockStarts<kThreads, kModules>(cursors, [&](unsigned module) {
    const std::uint32_t entry = found.perModule[module];
    modules += entry != 0 ? 1 : 0;
    return entry & ~UnitClusters::kHasFailed;
  });
  if (total > clusterRoom.size) {
    if (eventThread() == 0) context.overflow(clusterRoom, total);
    return;
  }
  if (blockIdx.x == 0) {
    for (unsigned module = threadIdx.x; module < kModules; module += kThreads) {
      clusters.moduleStart[module] = cursors[module];
    }
    modules = blockPrefix<kThreads>(modules).total;
    if (threadIdx.x == 0) {
      clusters.moduleStart[kModules] = total;
      clusters.clusters.resize(total);
      clusters.counts[0] = {modules, words, total};
    }
  }

  auto* destination = reinterpret_cast<ClusterWords*>(clusters.clusters.data());
  for (std::uint32_t first = 0; first < count; first += kWarpSize) {
    const ClusterWords cluster = next;
    if (first + kWarpSize + lane() < count) next = source[first + kWarpSize];
    const bool kept = first + lane() < count && cluster.module() != Digi::kNoModule;
    const std::uint32_t place = warpTakePlaces(cursors, cluster.module(), kept);
    if (kept) destination[place] = cluster;
  }
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::GatherClusters)
