#include "plan/Probe.h"

#include <algorithm>
#include <optional>

namespace hitstream::pixel::general {
namespace {

/// The C library's functions differ from machine to machine, and so would the plan.
float sineOf(float x) {
  const float h = x * x;
  return x * (1 - h / 6 * (1 - h / 20 * (1 - h / 42)));
}

struct Probe {
  /// Of the angle to the radius, beyond which a track is not followed.
  static constexpr float kLargestSine = 0.85F;

  float z;
  float slope;
  float curvature;

  float radiusAt(float path) const { return curvature == 0 ? path : 2 * sineOf(curvature * path / 2) / curvature; }
  float pathTo(float r) const { return r * arcOverChord(curvature * r / 2); }

  std::optional<Passage> through(const Surface& surface, unsigned layer) const {
    constexpr float kLeastPath = 0.01F;
    Passage passage{layer, 0, true, {}};
    float lowest = INFINITY;
    float highest = -INFINITY;
    for (const unsigned side : {0, 1}) {
      const float face = surface.position + (side == 0 ? -surface.halfThickness : surface.halfThickness);
      const float path = surface.disc != 0 ? (face - z) / slope : pathTo(std::max(face, kLeastPath));
      const bool ahead = path >= kLeastPath && path < 1e6F;
      if (!ahead || curvature * path / 2 > kLargestSine * arcOverChord(kLargestSine)) {
        return std::nullopt;
      }
      const float r = surface.disc != 0 ? radiusAt(path) : std::max(face, kLeastPath);
      const float along = surface.disc != 0 ? r : z + slope * path;
      lowest = std::min(lowest, along);
      highest = std::max(highest, along);
      passage.faces.at(side) = {r, (z + slope * path) / r};
      passage.path += path / 2;
    }
    if (highest < surface.low || lowest > surface.high) return std::nullopt;
    passage.sure = lowest > surface.low && highest < surface.high;
    return passage;
  }
};

}  // namespace

void forEachProbe(std::span<const Surface> surfaces, const ProbeRange& range,
                  const std::function<void(float, std::span<const Passage>)>& use) {
  constexpr int kOrigins = 24;
  constexpr int kSteps = 350;
  // exp(kProbeStep)
  constexpr double kGrowth = 1.0202013400267558;
  std::vector<Passage> passages;
  double growth = 1;
  for (int step = 0; step < kSteps; ++step) growth /= kGrowth;
  for (int step = -kSteps; step <= kSteps; ++step, growth *= kGrowth) {
    const float eta = static_cast<float>(step) * kProbeStep;
    if (eta < range.minEta - 3 * kProbeStep || eta > range.maxEta + 3 * kProbeStep) continue;
    const auto slope = static_cast<float>((growth - 1 / growth) / 2);
    for (int origin = 0; origin <= kOrigins; ++origin) {
      for (const float share : {0.F, 0.7F, 1.F}) {
        const Probe probe{range.minZ + (range.maxZ - range.minZ) * static_cast<float>(origin) / kOrigins, slope,
                          share * range.maxCurvature};
        passages.clear();
        for (unsigned layer = 0; layer < surfaces.size(); ++layer) {
          if (const auto passage = probe.through(surfaces[layer], layer)) passages.push_back(*passage);
        }
        std::ranges::sort(passages, {}, [](const Passage& each) { return std::pair(each.path, each.layer); });
        use(slope, passages);
      }
    }
  }
}

}  // namespace hitstream::pixel::general
