#include <algorithm>
#include <array>

#include "MakeHits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "HitsOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hitstream/kernel/Lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {
namespace {

using namespace hitstream::HWY_NAMESPACE;

constexpr std::uint32_t kHitsAtOnce = 256;
/// The last vector of a module runs on into the next, whose own then overwrite it.
template <class T>
using Column = std::array<T, kHitsAtOnce + kLanes>;

struct Extents {
  Column<std::uint32_t> first, last, firstCharge, lastCharge;

  HWY_INLINE Extent get(std::size_t i) const { return {first[i], last[i], firstCharge[i], lastCharge[i]}; }
  HWY_INLINE void set(std::size_t i, Extent extent) {
    first[i] = extent.first;
    last[i] = extent.last;
    firstCharge[i] = extent.firstCharge;
    lastCharge[i] = extent.lastCharge;
  }
};

struct Measurements {
  Column<float> position, variance;
  Column<std::int32_t> size;

  HWY_INLINE Measurement get(std::size_t i) const { return {position[i], variance[i], size[i]}; }
  HWY_INLINE void set(std::size_t i, const Measurement& measurement) {
    position[i] = measurement.position;
    variance[i] = measurement.variance;
    size[i] = measurement.size;
  }
};

struct HitColumns {
  Measurements localX, localY;
  Column<float> x, y, z, r;

  HWY_INLINE MakeHits::Hit get(std::size_t i) const { return {localX.get(i), localY.get(i), {x[i], y[i], z[i], r[i]}}; }
  HWY_INLINE void set(std::size_t i, const MakeHits::Hit& hit) {
    localX.set(i, hit.x);
    localY.set(i, hit.y);
    x[i] = hit.position.x;
    y[i] = hit.position.y;
    z[i] = hit.position.z;
    r[i] = hit.position.r;
  }
};

/// The clusters of one module fill the lanes, so that its geometry is the same for all.
void makeHits(const MakeHits& shared) {
  const MakeHits kernel = shared;
  Extents rows{};
  Extents columns{};
  HitColumns made{};
  Column<std::int16_t> phi;
  for (std::uint32_t begin = 0, total = kernel.hits.size(); begin < total; begin += kHitsAtOnce) {
    const std::size_t size = std::min(kHitsAtOnce, total - begin);
    const Cluster* clusters = &kernel.clusters.clusters[begin];
    for (std::size_t i = 0; i < size; ++i) {
      rows.set(i, MakeHits::rowsOf(clusters[i]));
      columns.set(i, MakeHits::columnsOf(clusters[i]));
      keepScalar();
    }
    for (std::size_t first = 0; first < size;) {
      const unsigned number = clusters[first].module;
      const ModuleGeometry module = kernel.geometry.modules[number];
      forLanes(first, [&](std::size_t i) { made.set(i, kernel.hitOf(rows.get(i), columns.get(i), module)); });
      first = std::min<std::size_t>(first + kLanes, kernel.clusters.moduleStart[number + 1] - begin);
    }
    forLanes<kHitsAtOnce>(0, [&](std::size_t i) { phi[i] = integerAzimuth(made.x[i], made.y[i]); });
    for (std::uint32_t i = 0; i < size; ++i) kernel.store(begin + i, clusters[i], made.get(i), phi[i]);
  }
}

}  // namespace
}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel {

HWY_EXPORT(makeHits);

void MakeHits::onHost(const KernelContext& /*context*/) const {
  HWY_DYNAMIC_DISPATCH(makeHits)(*this);
  for (unsigned layer = 0; layer <= kLayers; ++layer) findLayer(layer);
}

}  // namespace hitstream::pixel
#endif
