#include "hitstream/generator/Surfaces.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace hitstream::generator {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

// The usual size of a pixel module, in cm.
constexpr double kSensorWidth = 1.6;
constexpr double kSensorLength = 6.5;
/// The share of each axis of a layer that two sensors cover.
constexpr double kOverlap = 0.15;
// How far sensors lie from the middle of their layer, over its thickness.
constexpr double kStaveStagger = 0.4;
constexpr double kRingStagger = 0.3;
constexpr double kWedgeStagger = 0.12;
/// Each layer is turned by this share of two sensors against the one before, so that overlaps do not line up.
constexpr double kTwist = 0.618034;

/// The outermost walls lie this far beyond the sensors, in cm.
constexpr double kClearance = 1;
/// The field changes by at most this share of its highest value from one cell to the next.
constexpr double kFieldStep = 0.01;

/// Of a row of sensors whose middles lie at whole numbers, the one of this parity that covers `place`.
std::optional<std::int64_t> covering(double place, int parity) {
  if (parity < 0) return math::nearest(place);
  const std::int64_t sensor = 2 * math::nearest(0.5 * (place - parity)) + parity;
  if (math::abs(place - static_cast<double>(sensor)) > 0.5 * (1 + kOverlap)) return std::nullopt;
  return sensor;
}

/// The path after which a helix passes `radius` in the given sense; `sense` is 1 for outwards, or -1.
///
/// With curvature k and transverse arc a, r^2 is a ratio of quadratics in u = (2 / k) tan(k a / 2), which is also
/// right for k = 0.
double pathToCylinder(const Helix& helix, double radius, double sense) {
  const Vector p = helix.position;
  const double sine = transverse(helix.direction);
  if (sine == 0) return kNever;
  const double curvature = helix.turnRate / sine;
  const double outwards = (p.x * helix.direction.x + p.y * helix.direction.y) / sine;
  const double leftwards = (p.y * helix.direction.x - p.x * helix.direction.y) / sine;
  // Rounding must not put a point that has just crossed the wall back on its other side.
  const double gap = sense * math::max(0.0, sense * (radius * radius - p.x * p.x - p.y * p.y));
  const double square = 1 + curvature * (leftwards - 0.25 * curvature * gap);
  const double discriminant = outwards * outwards + square * gap;
  if (discriminant <= 0) return kNever;
  const double root = sense * math::sqrt(discriminant);
  const double u = sense * outwards > 0 ? gap / (outwards + root) : (root - outwards) / square;
  if (curvature == 0) return u >= 0 ? u / sine : kNever;
  const double rate = math::abs(curvature);
  const double half = std::isfinite(u) ? math::atan2(0.5 * rate * u, 1.0) : 0.5 * math::kPi;
  return 2 * (u < 0 ? half + math::kPi : half) / (rate * sine);
}

}  // namespace

Sheet::Sheet(const pixel::Layer& layer, unsigned number) : layer_(layer), number_(number), position_(layer.position) {
  const double radius = layer.isDisc() ? 0.5 * (double{layer.low} + layer.high) : position_;
  sectors_ = 2 * std::max(3, static_cast<int>(math::kPi * radius / kSensorWidth));
  rings_ = layer.isDisc() ? std::max(1, static_cast<int>(math::nearest((layer.high - layer.low) / kSensorLength))) : 1;
}

std::vector<Sheet> Sheet::of(const pixel::Layer& layer, unsigned number) {
  const Sheet flat(layer, number);
  if (layer.thickness == 0) return {flat};
  std::vector<Sheet> sheets;
  for (int ring = 0; ring < std::min(flat.rings_, 2); ++ring) {
    for (const int sector : {0, 1}) {
      Sheet sheet = flat;
      sheet.sectorParity_ = sector;
      double depth = (2 * sector - 1) * (layer.isDisc() ? kWedgeStagger : kStaveStagger);
      if (flat.rings_ > 1) {
        sheet.ringParity_ = ring;
        depth += (2 * ring - 1) * kRingStagger;
      }
      sheet.position_ += (layer.position < 0 ? -depth : depth) * layer.thickness;
      sheets.push_back(sheet);
    }
  }
  return sheets;
}

std::optional<unsigned> Sheet::sensorAt(Vector point) const {
  const double along = layer_.isDisc() ? transverse(point) : point.z;
  if (along < layer_.low || along > layer_.high) return std::nullopt;
  std::optional<std::int64_t> ring = 0;
  if (rings_ > 1) {
    // The rings overlap as seen from the origin, so that their stagger opens no gap.
    const double seen = math::abs(layer_.position) > layer_.thickness ? along * layer_.position / position_ : along;
    const double place = rings_ * (seen - layer_.low) / (double{layer_.high} - layer_.low) - 0.5;
    ring = covering(std::clamp(place, 0.0, rings_ - 1.0), ringParity_);
    if (!ring) return std::nullopt;
  }
  const double turns = 1 + math::atan2(point.y, point.x) / (2 * math::kPi);
  const auto sector = covering(sectors_ * turns + 2 * kTwist * number_, sectorParity_);
  if (!sector) return std::nullopt;
  return static_cast<unsigned>(*ring * sectors_ + *sector % sectors_);
}

Surfaces::Surfaces(const pixel::Detector& detector) {
  double radius = 0;
  double halfLength = 0;
  for (const pixel::Layer& layer : detector.layers) {
    for (const Sheet& sheet : sheets_.emplace_back(Sheet::of(layer, static_cast<unsigned>(sheets_.size())))) {
      (layer.isDisc() ? planes_ : cylinders_).push_back({sheet.position(), sheet});
      const double end = std::max(math::abs(layer.low), math::abs(layer.high));
      radius = std::max(radius, layer.isDisc() ? end : sheet.position());
      halfLength = std::max(halfLength, layer.isDisc() ? math::abs(sheet.position()) : end);
    }
  }
  cylinders_.push_back({radius + kClearance, {}});
  planes_.push_back({-halfLength - kClearance, {}});
  planes_.push_back({halfLength + kClearance, {}});
  sliceField(detector, halfLength);
  std::ranges::stable_sort(cylinders_, {}, &Wall::position);
  std::ranges::stable_sort(planes_, {}, &Wall::position);
  for (std::size_t i = 1; i < planes_.size(); ++i) {
    const auto middle = static_cast<float>(0.5 * (planes_[i - 1].position + planes_[i].position));
    fields_.push_back(pixel::kGeVPerTeslaCm * detector.fieldAt(middle));
  }
}

void Surfaces::sliceField(const pixel::Detector& detector, double halfLength) {
  double highest = 0;
  for (const auto& point : detector.field) highest = std::max<double>(highest, math::abs(point.tesla));
  for (std::size_t i = 1; i < detector.field.size(); ++i) {
    const auto [from, to] = std::pair(detector.field[i - 1], detector.field[i]);
    if (from.tesla == to.tesla) continue;
    const int slices = 1 + static_cast<int>(math::abs(to.tesla - from.tesla) / (kFieldStep * highest));
    for (int slice = 0; slice <= slices; ++slice) {
      const double z = from.z + (double{to.z} - from.z) * slice / slices;
      if (math::abs(z) < halfLength) planes_.push_back({z, {}});
    }
  }
}

Surfaces::Cell Surfaces::cellOf(Vector point) const {
  const auto below = [](const std::vector<Wall>& walls, double place) {
    return static_cast<std::size_t>(std::ranges::lower_bound(walls, place, {}, &Wall::position) - walls.begin());
  };
  return {below(cylinders_, transverse(point)), below(planes_, point.z)};
}

Surfaces::Exit Surfaces::exit(const Helix& helix, Cell cell) const {
  Exit first{kNever, cell, nullptr, false};
  const auto offer = [&](double path, const Wall& wall, Cell next, bool rising) {
    if (path < first.path) first = {path, next, wall.sheet ? &*wall.sheet : nullptr, rising};
  };
  if (helix.direction.z != 0) {
    const bool rising = helix.direction.z > 0;
    const Wall& plane = planes_[rising ? cell.slab : cell.slab - 1];
    offer(math::max(0.0, (plane.position - helix.position.z) / helix.direction.z), plane,
          {cell.shell, rising ? cell.slab + 1 : cell.slab - 1}, rising);
  }
  // A wall that is further off than the helix can move sideways needs no solving.
  const double radius = transverse(helix.position);
  const double sine = transverse(helix.direction);
  if (const Wall& outer = cylinders_[cell.shell]; outer.position - radius < sine * first.path) {
    offer(pathToCylinder(helix, outer.position, 1), outer, {cell.shell + 1, cell.slab}, true);
  }
  if (cell.shell == 0) return first;
  if (const Wall& inner = cylinders_[cell.shell - 1]; radius - inner.position < sine * first.path) {
    offer(pathToCylinder(helix, inner.position, -1), inner, {cell.shell - 1, cell.slab}, false);
  }
  return first;
}

}  // namespace hitstream::generator
