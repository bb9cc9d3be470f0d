#include "FitVertices.h"
#include "FitWeighedVertices.h"
#include "SelectTracks.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {

__device__ void ScoreTracks::onDevice(const KernelContext& /*context*/) const {
  for (std::uint32_t i = eventThread(), size = evidence.hits.size(); i < size; i += eventThreads()) claims[i] = 0;
  for (std::uint32_t i = eventThread(), size = candidates.size(); i < size; i += eventThreads()) judge(i);
}

__device__ void ShareHits::onDevice(const KernelContext& /*context*/) const {
  forEachInEvent(tracks.size(), [&](std::uint32_t track) { take(track); });
}

__device__ void FitVertices::onDevice(const KernelContext& /*context*/) const { run(BlockTeam<kThreads>{}); }

/// Each thread looks up the neighbours of its own track, so the tracks need no order.
struct SweepingBlock : BlockTeam<FitWeighedVertices::kThreads> {
  HS_DEVICE_INLINE void arrange(const Sweeps& sweeps, std::uint32_t size) const {
    forEach(size, [&](std::uint32_t i) { sweeps.rows[i] = i; });
  }

  HS_DEVICE_INLINE void weigh(const Sweeps& sweeps, std::uint32_t size, Spread spread, float scale2) const {
    forEach(size, [&](std::uint32_t row) { sweeps.weigh(row, size, spread, scale2); });
  }

  HS_DEVICE_INLINE void share(const Sweeps& sweeps, std::uint32_t size, Span<Component> vertices) const {
    forEach(size, [&](std::uint32_t row) {
      const WeighedTrack track = sweeps.tracks[row];
      const std::uint32_t gap = Gap::of(vertices, track.z).number;
      Neighbours(vertices, gap).share(track, true, [&](unsigned k, const Terms<std::int32_t>& terms) {
        if (const std::uint32_t v = Neighbours::vertexOf(gap, k); v < vertices.size()) terms.addTo(vertices[v]);
      });
    });
  }

  HS_DEVICE_INLINE void judge(const Sweeps& sweeps, std::uint32_t size, Span<Component> vertices) const {
    forEach(size, [&](std::uint32_t row) {
      sweeps.judge(row, Neighbours(vertices, Gap::of(vertices, sweeps.tracks[row].z).number));
    });
  }
};

__device__ void FitWeighedVertices::onDevice(const KernelContext& /*context*/) const { run(SweepingBlock{}); }

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::ScoreTracks)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::ShareHits)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::FitVertices)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::FitWeighedVertices)
