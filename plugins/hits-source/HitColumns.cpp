#include "HitColumns.h"

#include <algorithm>
#include <new>
#include <numeric>

#include "ExpandHits.h"

namespace hitstream::pixel {
namespace {

constexpr std::size_t kBytesPerHit = sizeof(HitPosition) + sizeof(HitLocal) + sizeof(HitShape) + sizeof(std::uint32_t);

/// Whether ExpandHits makes it of its position.
bool isBare(const HitsFile::Hit& hit) {
  const auto& [position, local, shape, charge] = hit;
  return local.x == 0 && local.y == 0 && local.varianceX == 0 && local.varianceY == 0 && shape.module == 0 &&
         shape.sizeX == 0 && shape.sizeY == 0 && charge == 0 && shape.phi == integerAzimuth(position.x, position.y);
}

}  // namespace

void ExpandHits::onHost(const KernelContext& /*context*/) const {
  for (std::uint32_t i = 0; i < points.size(); ++i) expand(i);
}

std::size_t HitColumns::Shape::bytes() const {
  return roundUp(hits * (bare ? sizeof(Vector3) : kBytesPerHit) +
                     (layerStarts + moduleStarts + 1) * sizeof(std::uint32_t) + sizeof(ClusterCounts),
                 alignof(HitPosition));
}

std::pair<Hits, Clusters> HitColumns::Shape::columnsIn(std::byte* block) const {
  Hits made;
  Clusters clusters;
  auto* counter = reinterpret_cast<std::uint32_t*>(block + bytes()) - 1;
  const auto list = [&]<class T>(List<T>& column) {
    column = {bare ? nullptr : reinterpret_cast<T*>(std::exchange(block, block + hits * sizeof(T))), counter, hits};
  };
  const auto span = [&]<class T>(Span<T>& column, std::uint32_t count) {
    column = {reinterpret_cast<T*>(std::exchange(block, block + count * sizeof(T))), count};
  };
  if (bare) block += hits * sizeof(Vector3);
  list(made.positions);
  list(made.locals);
  list(made.shapes);
  list(made.charges);
  span(made.layerStart, layerStarts);
  span(clusters.moduleStart, moduleStarts);
  span(clusters.counts, 1);
  made.id = counter;
  return {made, clusters};
}

std::shared_ptr<std::byte> alignedBytes(std::size_t size, std::size_t alignment) {
  const std::align_val_t aligned{alignment};
  return {static_cast<std::byte*>(::operator new(size, aligned)),
          [aligned](std::byte* memory) { ::operator delete(memory, aligned); }};
}

std::size_t HitColumns::bytesFor(std::size_t hits) {
  return roundUp(Shape{0, kLayers + 1, kModules + 1, false}.bytes() + hits * kBytesPerHit, alignof(HitPosition));
}

HitColumns::HitColumns(HitReader::Event event, const Geometry* geometry)
    : number_(event.number),
      size_(event.size),
      shape_{static_cast<std::uint32_t>(event.hits.size()),
             event.layerStart.empty() ? kLayers + 1 : static_cast<std::uint32_t>(event.layerStart.size()),
             geometry != nullptr ? kModules + 1 : 0,
             !event.layerStart.empty() && std::ranges::all_of(event.hits, isBare)},
      block_(alignedBytes(shape_.bytes(), alignof(HitPosition))),
      labels_(std::make_shared<const std::vector<HitLabels::Column>>(std::move(event.labels))) {
  std::fill_n(block_.get(), shape_.bytes(), std::byte{});
  const auto [hits, clusters] = shape_.columnsIn(block_.get());
  const Span<std::uint32_t> moduleStart = clusters.moduleStart;
  ClusterCounts& counts = clusters.counts[0];
  counts.clusters = shape_.hits;
  hits.positions.resize(shape_.hits);
  for (std::uint32_t i = 0; i < shape_.hits; ++i) {
    const HitsFile::Hit& hit = event.hits[i];
    if (event.hasModules && (i == 0 || hit.shape.module != event.hits[i - 1].shape.module)) ++counts.modules;
    if (event.hasModules && geometry != nullptr) ++moduleStart[hit.shape.module + 1];
    if (shape_.bare) {
      reinterpret_cast<Vector3*>(block_.get())[i] = {hit.position.x, hit.position.y, hit.position.z};
      continue;
    }
    hits.positions[i] = hit.position;
    hits.locals[i] = hit.local;
    hits.shapes[i] = hit.shape;
    hits.charges[i] = hit.charge;
  }
  std::partial_sum(moduleStart.begin(), moduleStart.end(), moduleStart.begin());
  std::ranges::copy(event.layerStart, hits.layerStart.begin());
  if (geometry == nullptr || !event.layerStart.empty()) return;
  std::ranges::transform(geometry->layerStart, hits.layerStart.begin(),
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
  auto [hits, clusters] = shape_.columnsIn(reinterpret_cast<std::byte*>(block));
  clusters.clusters = step.list<Cluster>(0);
  if (shape_.bare) {
    hits.positions = step.column<HitPosition>(hits.positions);
    hits.shapes = step.column<HitShape>(hits.positions);
    hits.locals = step.column<HitLocal>(hits.positions);
    hits.charges = step.column<std::uint32_t>(hits.positions);
    step.launch({ExpandHits::kBlocks}, ExpandHits{{reinterpret_cast<const Vector3*>(block), shape_.hits}, hits});
  }
  return {hits, clusters};
}

}  // namespace hitstream::pixel
