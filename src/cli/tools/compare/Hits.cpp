#include <cmath>

#include "hitstream/cli/tools/compare/Checks.h"

namespace hitstream::compare {
namespace {

/// iphi is the azimuth in 16 bits. A position within tolerance can round to the next unit.
constexpr double kIphiPeriod = 65536;
constexpr double kIphiTolerance = 1;

std::string nameOf(const HitRow& hit) { return fmt::format("event {:.0f}, hit {:.0f}", hit.event, hit.hit); }

RowDifference comparePosition(const HitRow& a, const HitRow& b, const Options& options) {
  RowDifference difference;
  const auto coordinate = [&](std::string_view column, double inA, double inB) {
    // Metres from the origin, the shortest text of a float lies further from it than the tolerance.
    const double apart = static_cast<float>(inA) == static_cast<float>(inB) ? 0 : std::abs(inA - inB);
    difference.requireWithin(column, inA, inB, apart * kMicrometresPerCm, options.hitTolerance);
  };
  coordinate("x_local", a.xLocal, b.xLocal);
  coordinate("y_local", a.yLocal, b.yLocal);
  coordinate("x", a.x, b.x);
  coordinate("y", a.y, b.y);
  coordinate("z", a.z, b.z);
  return difference;
}

RowDifference compareDetails(const HitRow& a, const HitRow& b, const Options& options) {
  RowDifference difference;
  difference.requireEqual("module", a.module, b.module);
  difference.requireEqual("charge", a.charge, b.charge);
  difference.requireEqual("size_x", a.sizeX, b.sizeX);
  difference.requireEqual("size_y", a.sizeY, b.sizeY);
  difference.requireWithin("iphi", a.iphi, b.iphi, std::abs(std::remainder(a.iphi - b.iphi, kIphiPeriod)),
                           kIphiTolerance);
  difference.requireClose("x_local_var", a.xLocalVariance, b.xLocalVariance, options.relativeTolerance);
  difference.requireClose("y_local_var", a.yLocalVariance, b.yLocalVariance, options.relativeTolerance);
  return difference;
}

}  // namespace

void compareHits(const std::vector<HitRow>& a, const std::vector<HitRow>& b, Checks& checks) {
  const auto hits = match(a, b, &HitRow::hit);
  countUnpaired(hits, checks.hitPositions, nameOf);
  for (const auto& pair : hits.pairs) {
    const auto name = [&] { return nameOf(*pair.a); };
    comparePosition(*pair.a, *pair.b, checks.options).countIn(checks.hitPositions, name);
    compareDetails(*pair.a, *pair.b, checks.options).countIn(checks.hitDetails, name);
  }
}

}  // namespace hitstream::compare
