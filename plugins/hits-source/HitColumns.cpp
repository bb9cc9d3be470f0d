#include "HitColumns.h"

#include <algorithm>
#include <new>
#include <numeric>

namespace hitstream::pixel {
namespace {

constexpr std::size_t kBytesPerHit = sizeof(HitPosition) + sizeof(HitLocal) + sizeof(HitShape) + sizeof(std::uint32_t);
constexpr std::size_t kBytesPerEvent = (kModules + 1 + kLayers + 1 + 1) * sizeof(std::uint32_t) + sizeof(ClusterCounts);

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

std::shared_ptr<std::byte> alignedBytes(std::size_t size, std::size_t alignment) {
  const std::align_val_t aligned{alignment};
  return {static_cast<std::byte*>(::operator new(size, aligned)),
          [aligned](std::byte* memory) { ::operator delete(memory, aligned); }};
}

std::size_t HitColumns::bytesFor(std::size_t hits) {
  return roundUp(kBytesPerEvent + hits * kBytesPerHit, alignof(HitPosition));
}

HitColumns::HitColumns(const HitReader::Event& event, const Geometry& geometry)
    : number_(event.number),
      size_(event.size),
      kept_(static_cast<std::uint32_t>(event.hits.size())),
      block_(alignedBytes(bytesFor(kept_), alignof(HitPosition))) {
  std::fill_n(block_.get(), bytesFor(kept_), std::byte{});
  const auto [hits, clusters] = columnsIn(block_.get(), kept_);
  const Span<std::uint32_t> moduleStart = clusters.moduleStart;
  ClusterCounts& counts = clusters.counts[0];
  counts.clusters = kept_;
  hits.positions.resize(kept_);
  for (std::uint32_t i = 0; i < kept_; ++i) {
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

HitColumns HitColumns::copiedTo(std::shared_ptr<std::byte> place) const {
  std::ranges::copy(bytes(), place.get());
  HitColumns copy = *this;
  copy.block_ = std::move(place);
  return copy;
}

std::pair<Hits, Clusters> HitColumns::upload(Step& step) const {
  // The views of a product are not const, but only its maker writes through them.
  auto* block = const_cast<HitPosition*>(step.borrow<HitPosition>(bytes()).data());  // NOLINT(*-const-cast)
  auto products = columnsIn(reinterpret_cast<std::byte*>(block), kept_);
  products.second.clusters = step.list<Cluster>(0);
  return products;
}

}  // namespace hitstream::pixel
