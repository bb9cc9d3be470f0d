#include "hitstream/phase1/Alignment.h"

#include <cmath>
#include <map>

#include "hitstream/base/Error.h"
#include "hitstream/io/TextTable.h"

namespace hitstream::pixel {
namespace {

// Anything larger is in another unit.
constexpr double kLargestShift = 1;    // cm
constexpr double kLargestAngle = 0.1;  // rad

enum MovementColumn : std::uint8_t { OfModule = 0, OfLayer = 1, Dx = 2, Rx = Dx + 3 };
constexpr std::array<TextTable::Column, Rx + 3> kMovementColumns{{{"module", false},
                                                                  {"layer", false},
                                                                  {"dx", false, "cm"},
                                                                  {"dy", false, "cm"},
                                                                  {"dz", false, "cm"},
                                                                  {"rx", false, "rad"},
                                                                  {"ry", false, "rad"},
                                                                  {"rz", false, "rad"}}};

using Triple = std::array<double, 3>;

Triple tripleOf(Vector3 v) { return {v.x, v.y, v.z}; }
Vector3 vectorOf(Triple v) { return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2])}; }
Triple plus(Triple a, double times, Triple b) {
  return {a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]};
}
double inner(Triple a, Triple b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Triple outer(Triple a, Triple b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

struct Movement {
  Triple shift;
  /// Its direction is the axis, and its length the angle.
  Triple rotation;
  std::size_t line;

  /// By Gibbs's vector, with a series for tan(angle / 2), so that every machine gets the same bits.
  Triple turn(Triple v) const {
    const double square = inner(rotation, rotation);
    const Triple gibbs = plus({}, 0.5 + square / 24 + square * square / 240, rotation);
    const Triple once = outer(gibbs, v);
    return plus(v, 2 / (1 + inner(gibbs, gibbs)), plus(once, 1, outer(gibbs, once)));
  }

  void apply(ModuleGeometry& module, Triple pivot) const {
    const Triple before = tripleOf(module.centre);
    const Triple after = plus(plus(pivot, 1, shift), 1, turn(plus(before, -1, pivot)));
    module.centre = vectorOf(after);
    const auto move = [&](Vector3& axis, float& origin) {
      const Triple turned = turn(tripleOf(axis));
      origin += static_cast<float>(inner(before, tripleOf(axis)) - inner(after, turned));
      axis = vectorOf(turned);
    };
    move(module.axisX, module.x.origin);
    move(module.axisY, module.y.origin);
    move(module.axisZ, module.originZ);
  }
};

Triple readTriple(TextTable& table, std::size_t first, double largest) {
  Triple values{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (table.hasValue(first + i)) values[i] = table.real64(first + i);
    if (std::abs(values[i]) <= largest) continue;
    const TextTable::Column& column = kMovementColumns[first + i];
    table.fail(fmt::format("{} is {}, but may be at most {} {}; is it in another unit?", column.name, values[i],
                           largest, column.unit));
  }
  return values;
}

/// Those of modules and of layers, by their numbers.
using Movements = std::array<std::map<std::uint32_t, Movement>, 2>;

Movements readMovements(const std::filesystem::path& path) {
  TextTable table(path, kMovementColumns);
  if (!table.otherHeadings().empty()) {
    throw InputError("{}: an alignment has no column '{}'; its columns are module or layer, dx, dy, dz, rx, ry and rz",
                     path.string(), table.otherHeadings().front());
  }
  Movements movements;
  while (table.next()) {
    const Movement movement{readTriple(table, Dx, kLargestShift), readTriple(table, Rx, kLargestAngle), table.line()};
    if (table.hasValue(OfModule) == table.hasValue(OfLayer)) table.fail("a row must name either a module or a layer");
    const MovementColumn kind = table.hasValue(OfModule) ? OfModule : OfLayer;
    const auto number = static_cast<std::uint32_t>(table.integer(kind, 0, (kind == OfModule ? kModules : kLayers) - 1));
    if (const auto [known, isNew] = movements[kind].emplace(number, movement); !isNew) {
      table.fail(
          fmt::format("{} {} is already moved in line {}", kMovementColumns[kind].name, number, known->second.line));
    }
  }
  return movements;
}

Triple meanCentre(const Geometry& geometry, std::uint32_t first, std::uint32_t end) {
  Triple mean{};
  for (std::uint32_t i = first; i < end; ++i)
    mean = plus(mean, 1. / (end - first), tripleOf(geometry.modules[i].centre));
  return mean;
}

/// The ladders and the first disks move as their modules do on average.
void updateSummaries(Geometry& geometry, const Geometry& nominal) {
  const auto shiftOf = [&](std::uint32_t first, std::uint32_t end) {
    return vectorOf(plus(meanCentre(geometry, first, end), -1, meanCentre(nominal, first, end)));
  };
  constexpr unsigned kPerLadder = kBarrelModules / kLadders;
  for (unsigned i = 0; i < kLadders; ++i) {
    const Vector3 shift = shiftOf(i * kPerLadder, (i + 1) * kPerLadder);
    Ladder& ladder = geometry.ladders[i];
    ladder = {vectorOf(plus(tripleOf(ladder.centre), 1, tripleOf(shift))), ladder.lowestZ + shift.z,
              ladder.highestZ + shift.z};
  }
  const auto diskShift = [&](unsigned layer) {
    return shiftOf(geometry.layerStart[layer], geometry.layerStart[layer + 1]).z;
  };
  geometry.positiveDiskZ += diskShift(kBarrelLayers);
  geometry.negativeDiskZ += diskShift((kBarrelLayers + kLayers) / 2);
}

}  // namespace

void align(Geometry& geometry, const std::filesystem::path& path) {
  const Movements movements = readMovements(path);
  const Geometry nominal = geometry;
  for (const auto& [layer, movement] : movements[OfLayer]) {
    const std::uint32_t first = geometry.layerStart[layer];
    const std::uint32_t end = geometry.layerStart[layer + 1];
    const Triple pivot{0, 0, meanCentre(nominal, first, end)[2]};
    for (std::uint32_t i = first; i < end; ++i) movement.apply(geometry.modules[i], pivot);
  }
  for (const auto& [module, movement] : movements[OfModule]) {
    movement.apply(geometry.modules[module], tripleOf(geometry.modules[module].centre));
  }
  for (std::size_t i = 0; i < geometry.modules.size(); ++i) {
    if (geometry.modules[i].originZ * nominal.modules[i].originZ > 0) continue;
    throw InputError("{}: it moves the plane of module {} across the origin", path.string(), i);
  }
  updateSummaries(geometry, nominal);
}

}  // namespace hitstream::pixel
