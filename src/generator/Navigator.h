#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hitstream/generator/Helix.h"
#include "hitstream/phase1/Geometry.h"

namespace hitstream::generator {

/// The middle plane of a module's sensor.
struct Plane {
  explicit Plane(const pixel::ModuleGeometry& module);

  Vector localDirection(Vector v) const { return {dot(v, axisX), dot(v, axisY), dot(v, normal)}; }
  Vector localPosition(Vector point) const { return localDirection(point - centre); }
  double heightOf(Vector point) const { return dot(point - centre, normal); }
  /// Half the size of the sensor's bounding box along each global axis.
  Vector extent() const;

  Vector centre;
  Vector normal;
  Vector axisX;
  Vector axisY;
  double halfWidth;
  double halfLength;
};

/// Finds the modules that a helix meets, in any geometry, with a grid of cells that list the modules near them.
class Navigator {
 public:
  /// Throws InputError if a module's axes are not orthonormal, or if it lies far outside a pixel detector.
  explicit Navigator(const pixel::Geometry& geometry);

  struct Arrival {
    Helix helix;
    double path;
    std::optional<unsigned> module;
  };

  /// Follows `start`, which may lie in the module `from`, to the next sensor. It arrives at no module if it first
  /// leaves the cylinder around all sensors, or has gone about `maxPath`.
  Arrival fly(const Helix& start, std::optional<unsigned> from, double maxPath) const;

  /// Whether `helix` is beyond the side of that cylinder, and heads away from it.
  bool leavesSideways(const Helix& helix) const;

  const Plane& plane(unsigned module) const { return planes_[module]; }

 private:
  using Cell = std::array<int, 3>;

  Cell cellOf(Vector point) const;
  std::size_t indexOf(Cell cell) const;
  void listModule(unsigned module, std::vector<std::vector<std::uint16_t>>& lists) const;
  std::span<const std::uint16_t> modulesNear(Vector point) const;
  std::optional<Arrival> firstCrossing(std::span<const std::uint16_t> candidates, const Helix& start, Vector end,
                                       double step, std::optional<unsigned> skip) const;

  std::vector<Plane> planes_;
  double radius_ = 0;
  double halfLength_ = 0;
  /// The number of cells on either side of the origin, along each axis.
  Cell halfCells_{};
  /// The modules near each cell, one cell after another, and where each cell's begin.
  std::vector<std::uint16_t> nearby_;
  std::vector<std::uint32_t> cellStart_;
};

}  // namespace hitstream::generator
