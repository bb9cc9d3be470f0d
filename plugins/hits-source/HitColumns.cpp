#include "HitColumns.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace hitstream::pixel {
namespace {

constexpr std::size_t kBytesPerHit = sizeof(HitPosition) + sizeof(HitLocal) + sizeof(HitShape) + sizeof(std::uint32_t);
constexpr std::size_t kBytesPerEvent = (kModules + 1 + kLayers + 1 + 1) * sizeof(std::uint32_t) + sizeof(ClusterCounts);
static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= alignof(HitPosition));

/// Cuts a block into its columns, from the most aligned to the least.
std::pair<Hits, Clusters> columnsIn(std::byte* block, std::uint32_t size) {
  Hits hits;
  Clusters clusters;
  auto* counter = reinterpret_cast<std::uint32_t*>(block + HitColumns::bytesFor(size)) - 1;
  const auto list = [&]<class T>(List<T>& column) {
    column = {reinterpret_cast<T*>(std::exchange(block, block + size * sizeof(T))), counter, size};
  };
  const auto span = [&]<class T>(Span<T>& column, std::uint32_t count) {
    column = {reinterpret_cast<T*>(std::exchange(block, block + count * sizeof(T))), count};
  };
  list(hits.positions);
  list(hits.locals);
  list(hits.shapes);
  list(hits.charges);
  span(hits.layerStart, kLayers + 1);
  span(clusters.moduleStart, kModules + 1);
  span(clusters.counts, 1);
  hits.id = counter;
  return {hits, clusters};
}

}  // namespace

std::size_t HitColumns::bytesFor(std::size_t hits) { return kBytesPerEvent + hits * kBytesPerHit; }

HitColumns::HitColumns(const HitReader::Event& event, const Geometry& geometry)
    : number_(event.number), size_(event.size), block_(bytesFor(event.hits.size())) {
  const auto size = static_cast<std::uint32_t>(event.hits.size());
  const auto [hits, clusters] = columnsIn(block_.data(), size);
  const Span<std::uint32_t> moduleStart = clusters.moduleStart;
  ClusterCounts& counts = clusters.counts[0];
  counts.clusters = size;
  hits.positions.resize(size);
  for (std::uint32_t i = 0; i < size; ++i) {
    const HitsFile::Hit& hit = event.hits[i];
    hits.positions[i] = hit.position;
    hits.locals[i] = hit.local;
    hits.shapes[i] = hit.shape;
    hits.charges[i] = hit.charge;
    counts.modules += moduleStart[hit.shape.module + 1]++ == 0 ? 1 : 0;
  }
  std::partial_sum(moduleStart.begin(), moduleStart.end(), moduleStart.begin());
  std::ranges::transform(geometry.layerStart, hits.layerStart.begin(),
                         [&](unsigned first) { return moduleStart[first]; });
}

std::pair<Hits, Clusters> HitColumns::upload(Step& step) const {
  const Upload<std::byte> copy = step.upload<std::byte>(static_cast<std::uint32_t>(block_.size()));
  std::memcpy(copy.host.data(), block_.data(), block_.size());
  auto products = columnsIn(copy.device.data(), static_cast<std::uint32_t>(size_));
  products.second.clusters = step.list<Cluster>(0);
  return products;
}

}  // namespace hitstream::pixel
