#pragma once

#include "Position.h"
#include "kernel/Kernel.h"
#include "pixel/Clusters.h"
#include "pixel/Hits.h"

namespace hitstream::pixel {

/// Makes hit i of cluster i. The hits share the clusters' counter.
struct MakeHits {
  static constexpr const char* kName = "MakeHits";
  static constexpr unsigned kThreads = 256;
  static constexpr unsigned kBlocks = 20;

  Clusters clusters;
  Geometry::View geometry;
  Vector3 beam;
  Hits hits;

  HS_INLINE void makeHit(std::uint32_t i) const {
    const Cluster cluster = clusters.clusters[i];
    const ModuleGeometry& module = geometry.modules[cluster.module];
    const Measurement x =
        measure<RowAxis>({cluster.firstRow, cluster.lastRow, cluster.firstRowCharge, cluster.lastRowCharge}, module.x,
                         module, kEdgeErrorX);
    const Measurement y = measure<ColumnAxis>(
        {cluster.firstColumn, cluster.lastColumn, cluster.firstColumnCharge, cluster.lastColumnCharge}, module.y,
        module, kEdgeErrorY);
    const HitPosition position =
        hitPosition(((x.position * module.axisX.x + y.position * module.axisY.x) + module.centre.x) - beam.x,
                    ((x.position * module.axisX.y + y.position * module.axisY.y) + module.centre.y) - beam.y,
                    ((x.position * module.axisX.z + y.position * module.axisY.z) + module.centre.z) - beam.z);
    hits.positions[i] = position;
    hits.shapes[i] = {cluster.module, integerAzimuth(position.x, position.y), x.size, y.size};
    hits.locals[i] = {x.position, y.position, x.variance, y.variance};
    hits.charges[i] = cluster.charge;
  }

  HS_INLINE void findLayer(unsigned layer) const {
    hits.layerStart[layer] = clusters.moduleStart[geometry.layerStart[layer]];
  }

  void onHost(const KernelContext& /*context*/) const {
    const MakeHits local = *this;
    for (std::uint32_t i = 0, size = hits.size(); i < size; ++i) local.makeHit(i);
    for (unsigned layer = 0; layer <= kLayers; ++layer) findLayer(layer);
  }

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
