#pragma once

// The position, error and size of a cluster along one axis of its module.

#include <cstdint>

#include "hitstream/kernel/Math.h"
#include "hitstream/phase1/Geometry.h"

namespace hitstream::pixel {

/// The lowest and highest pixel index of a cluster on one axis, and the charge at each.
struct Extent {
  unsigned first;
  unsigned last;
  std::uint32_t firstCharge;
  std::uint32_t lastCharge;
};

struct Measurement {
  float position;  ///< cm
  float variance;  ///< cm^2
  int size;        ///< see HitShape
};

/// The error, in cm, of a cluster that touches the edge of the sensor.
inline constexpr float kEdgeErrorX = 0.0050F;
inline constexpr float kEdgeErrorY = 0.0085F;

/// Axis is RowAxis or ColumnAxis.
template <class Axis>
HS_INLINE Measurement measure(Extent extent, const AxisResponse& response, const ModuleGeometry& module,
                              float edgeError) {
  constexpr int kMaxSize = 1023;
  const int innerLow = Axis::edge(extent.first + 1);
  const int innerHigh = Axis::edge(extent.last);
  // How many of the two end pixels are two pitches wide.
  const int big = (innerLow - Axis::edge(extent.first)) + (Axis::edge(extent.last + 1) - innerHigh) - 2;
  const auto difference = static_cast<float>(static_cast<std::int32_t>(extent.lastCharge - extent.firstCharge));
  const float sum = math::max(1.F, static_cast<float>(extent.lastCharge + extent.firstCharge));

  const float middle =
      response.lorentzShift + response.pitch * (0.5F * static_cast<float>(innerLow + innerHigh) - Axis::kCentre);
  // The charges of the two ends share out their width. With only two pixels, the angle of a track from the origin
  // predicts that width better.
  const float nominal = (response.pitch * 0.5F) * static_cast<float>(2 + big);
  const float predicted =
      math::abs(module.thickness * ((middle - response.origin) * (-1.F / module.originZ)) - response.lorentzWidth);
  const float width =
      math::choose((extent.last == extent.first + 1) & (predicted <= response.pitch), predicted, nominal);
  // Of a single pixel the difference is 0. A GPU takes a slow path to divide 0, so that is avoided.
  const float asymmetry = math::choose(difference == 0, 0.F, math::choose(difference == 0, 1.F, difference) / sum);
  const float position = middle + (0.5F * asymmetry) * width;

  const bool atEdge = extent.first == 0 || extent.last == Axis::kLast;
  const float single = big != 0 ? response.errorBig : response.errorSingle;
  const float error = atEdge ? edgeError : math::choose(extent.first < extent.last, response.errorLong, single);
  const int imbalance = math::truncate(8.F * math::abs(asymmetry));
  const int size = math::min(kMaxSize, 8 * (innerHigh - innerLow + 2 + big) - imbalance);
  return {position, error * error, atEdge ? -size : size};
}

}  // namespace hitstream::pixel
