#pragma once

#include "Position.h"
#include "hitstream/kernel/Kernel.h"
#include "hitstream/phase1/Clusters.h"
#include "hitstream/tracker/Hits.h"

namespace hitstream::pixel {

/// Makes hit i of cluster i. The hits share the clusters' counter.
struct MakeHits {
  static constexpr const char* kName = "MakeHits";
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kBlocks = 40;
  static constexpr unsigned kSpreadAlone = 4;

  Clusters clusters;
  Geometry::View geometry;
  Vector3 beam;
  float beamSlopeX;
  float beamSlopeY;
  Hits hits;

  struct Hit {
    Measurement x;
    Measurement y;
    HitPosition position;
  };

  static HS_INLINE Extent rowsOf(const Cluster& cluster) {
    return {cluster.firstRow, cluster.lastRow, cluster.firstRowCharge, cluster.lastRowCharge};
  }
  static HS_INLINE Extent columnsOf(const Cluster& cluster) {
    return {cluster.firstColumn, cluster.lastColumn, cluster.firstColumnCharge, cluster.lastColumnCharge};
  }

  HS_INLINE Hit hitOf(Extent rows, Extent columns, const ModuleGeometry& module) const {
    const Measurement x = measure<RowAxis>(rows, module.x, module, kEdgeErrorX);
    const Measurement y = measure<ColumnAxis>(columns, module.y, module, kEdgeErrorY);
    const float z = ((x.position * module.axisX.z + y.position * module.axisY.z) + module.centre.z) - beam.z;
    const HitPosition position = hitPosition(
        ((x.position * module.axisX.x + y.position * module.axisY.x) + module.centre.x) - (beam.x + beamSlopeX * z),
        ((x.position * module.axisX.y + y.position * module.axisY.y) + module.centre.y) - (beam.y + beamSlopeY * z), z);
    return {x, y, position};
  }

  HS_INLINE void store(std::uint32_t i, const Cluster& cluster, const Hit& hit, std::int16_t phi) const {
    hits.positions[i] = hit.position;
    hits.shapes[i] = {cluster.module, phi, static_cast<std::int16_t>(hit.x.size),
                      static_cast<std::int16_t>(hit.y.size)};
    hits.locals[i] = {hit.x.position, hit.y.position, hit.x.variance, hit.y.variance};
    hits.charges[i] = cluster.charge;
  }

  HS_INLINE void makeHit(std::uint32_t i) const {
    const Cluster cluster = clusters.clusters[i];
    const Hit hit = hitOf(rowsOf(cluster), columnsOf(cluster), geometry.modules[cluster.module]);
    store(i, cluster, hit, integerAzimuth(hit.position.x, hit.position.y));
  }

  HS_INLINE void findLayer(unsigned layer) const {
    hits.layerStart[layer] = clusters.moduleStart[geometry.layerStart[layer]];
  }

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;
};

}  // namespace hitstream::pixel
