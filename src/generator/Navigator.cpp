#include "hitstream/generator/Navigator.h"

#include <algorithm>

#include "hitstream/base/Error.h"

namespace hitstream::generator {
namespace {

// Lengths are in cm.
constexpr double kCellSize = 1.5;
constexpr double kMaxStep = 1.5;
constexpr double kMaxTurn = 0.4;  // radians in one step
/// No point of a step is further than this from the middle of its chord.
constexpr double kReach = kMaxStep / 2 + kMaxStep * kMaxTurn / 8;
/// The chord and the helix meet a plane at most this far apart, unless they graze it.
constexpr double kChordMargin = 0.3;

constexpr double kLargestRadius = 40;
constexpr double kLargestZ = 120;

double sumOfSizes(Vector v) { return math::abs(v.x) + math::abs(v.y) + math::abs(v.z); }

bool orthonormal(const Plane& plane) {
  constexpr double kTolerance = 1e-3;
  return sumOfSizes(plane.localDirection(plane.axisX) - Vector{1, 0, 0}) < kTolerance &&
         sumOfSizes(plane.localDirection(plane.axisY) - Vector{0, 1, 0}) < kTolerance &&
         sumOfSizes(plane.localDirection(plane.normal) - Vector{0, 0, 1}) < kTolerance;
}

double outerRadius(const Plane& plane) {
  double radius = 0;
  for (const double x : {-plane.halfWidth, plane.halfWidth}) {
    for (const double y : {-plane.halfLength, plane.halfLength}) {
      radius = math::max(radius, transverse(plane.centre + x * plane.axisX + y * plane.axisY));
    }
  }
  return radius;
}

bool covers(const Plane& plane, Vector point, double margin) {
  const Vector local = plane.localPosition(point);
  return math::abs(local.x) < plane.halfWidth + margin && math::abs(local.y) < plane.halfLength + margin;
}

/// Whether a step whose middle is in the cell around `centre` can touch the sensor.
bool withinReach(const Plane& plane, Vector centre) {
  const Vector local = plane.localPosition(centre);
  const auto reach = [](Vector axis) { return kReach + 0.5 * kCellSize * sumOfSizes(axis); };
  return math::abs(local.z) < reach(plane.normal) && math::abs(local.x) < plane.halfWidth + reach(plane.axisX) &&
         math::abs(local.y) < plane.halfLength + reach(plane.axisY);
}

/// Improves the estimate `path` of where the helix meets the plane. Steps are short enough for one round of
/// Newton's method.
double refine(const Plane& plane, const Helix& start, double path, double step) {
  const Helix there = start.after(path);
  const double climb = dot(there.direction, plane.normal);
  return climb == 0 ? path : std::clamp(path - plane.heightOf(there.position) / climb, 0.0, step);
}

}  // namespace

Plane::Plane(const pixel::ModuleGeometry& module)
    : centre(widen(module.centre)),
      normal(widen(module.axisZ)),
      axisX(widen(module.axisX)),
      axisY(widen(module.axisY)),
      halfWidth(double{module.x.pitch} * pixel::RowAxis::kCentre),
      halfLength(double{module.y.pitch} * pixel::ColumnAxis::kCentre) {}

Vector Plane::extent() const {
  const auto sizes = [](Vector v) { return Vector{math::abs(v.x), math::abs(v.y), math::abs(v.z)}; };
  return halfWidth * sizes(axisX) + halfLength * sizes(axisY);
}

Navigator::Navigator(const pixel::Geometry& geometry) {
  for (const pixel::ModuleGeometry& module : geometry.modules) {
    const std::size_t index = planes_.size();
    const Plane& plane = planes_.emplace_back(module);
    if (!orthonormal(plane)) throw InputError("module {}: its axes are not orthonormal", index);
    radius_ = math::max(radius_, outerRadius(plane));
    halfLength_ = math::max(halfLength_, math::abs(plane.centre.z) + plane.extent().z);
    if (radius_ > kLargestRadius || halfLength_ > kLargestZ) {
      throw InputError("module {}: it reaches beyond the simulated volume, r < {} cm and |z| < {} cm", index,
                       kLargestRadius, kLargestZ);
    }
  }
  const auto cells = [](double size) { return static_cast<int>(size / kCellSize) + 1; };
  halfCells_ = {cells(radius_), cells(radius_), cells(halfLength_)};
  std::vector<std::vector<std::uint16_t>> lists(indexOf(cellOf({kLargestZ, kLargestZ, 2 * kLargestZ})) + 1);
  for (unsigned module = 0; module < planes_.size(); ++module) listModule(module, lists);
  cellStart_.push_back(0);
  for (const auto& list : lists) {
    nearby_.insert(nearby_.end(), list.begin(), list.end());
    cellStart_.push_back(static_cast<std::uint32_t>(nearby_.size()));
  }
}

// A point outside the grid gets the nearest cell, which is nearer to every module.
Navigator::Cell Navigator::cellOf(Vector point) const {
  const auto place = [](double coordinate, int half) {
    return static_cast<int>(math::min(2.0 * half - 1, math::max(0.0, coordinate / kCellSize + half)));
  };
  return {place(point.x, halfCells_[0]), place(point.y, halfCells_[1]), place(point.z, halfCells_[2])};
}

std::size_t Navigator::indexOf(Cell cell) const {
  const int index = (cell[0] * 2 * halfCells_[1] + cell[1]) * 2 * halfCells_[2] + cell[2];
  return static_cast<std::size_t>(index);
}

void Navigator::listModule(unsigned module, std::vector<std::vector<std::uint16_t>>& lists) const {
  const Plane& plane = planes_[module];
  const Vector reach = plane.extent() + Vector{kReach, kReach, kReach};
  const Cell low = cellOf(plane.centre - reach);
  const Cell high = cellOf(plane.centre + reach);
  for (int x = low[0]; x <= high[0]; ++x) {
    for (int y = low[1]; y <= high[1]; ++y) {
      for (int z = low[2]; z <= high[2]; ++z) {
        const Vector centre{x + 0.5 - halfCells_[0], y + 0.5 - halfCells_[1], z + 0.5 - halfCells_[2]};
        if (withinReach(plane, kCellSize * centre)) {
          lists[indexOf({x, y, z})].push_back(static_cast<std::uint16_t>(module));
        }
      }
    }
  }
}

std::span<const std::uint16_t> Navigator::modulesNear(Vector point) const {
  const std::size_t cell = indexOf(cellOf(point));
  return {nearby_.data() + cellStart_[cell], nearby_.data() + cellStart_[cell + 1]};
}

bool Navigator::leavesSideways(const Helix& helix) const {
  const Vector flat{helix.position.x, helix.position.y, 0};
  return dot(flat, flat) > radius_ * radius_ && dot(flat, helix.direction) > 0;
}

std::optional<Navigator::Arrival> Navigator::firstCrossing(std::span<const std::uint16_t> candidates,
                                                           const Helix& start, Vector end, double step,
                                                           std::optional<unsigned> skip) const {
  std::optional<Arrival> first;
  for (const unsigned module : candidates) {
    const Plane& plane = planes_[module];
    const double before = plane.heightOf(start.position);
    const double after = plane.heightOf(end);
    if ((before < 0) == (after < 0) || module == skip) continue;
    const double fraction = before / (before - after);
    if (!covers(plane, start.position + fraction * (end - start.position), kChordMargin)) continue;
    const double path = refine(plane, start, fraction * step, step);
    const Helix there = start.after(path);
    if (covers(plane, there.position, 0) && (!first || path < first->path)) first = Arrival{there, path, module};
  }
  return first;
}

Navigator::Arrival Navigator::fly(const Helix& start, std::optional<unsigned> from, double maxPath) const {
  const double rate = math::abs(start.turnRate);
  const Helix::Stride stride = start.stride(rate * kMaxStep > kMaxTurn ? kMaxTurn / rate : kMaxStep);
  Helix helix = start;
  double path = 0;
  while (path < maxPath && !leavesSideways(helix)) {
    if (math::abs(helix.position.z) > halfLength_ && helix.position.z * helix.direction.z > 0) break;
    const Helix next = helix.after(stride);
    const auto candidates = modulesNear(0.5 * (helix.position + next.position));
    if (!candidates.empty()) {
      if (const auto arrival =
              firstCrossing(candidates, helix, next.position, stride.path, path == 0 ? from : std::nullopt)) {
        return {arrival->helix, path + arrival->path, arrival->module};
      }
    }
    helix = next;
    path += stride.path;
  }
  return {helix, path, std::nullopt};
}

}  // namespace hitstream::generator
