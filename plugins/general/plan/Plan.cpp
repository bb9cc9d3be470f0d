#include "plan/Plan.h"

#include <algorithm>
#include <bitset>
#include <numeric>

#include "hitstream/base/Error.h"
#include "hitstream/tracker/TrackHits.h"
#include "plan/Probe.h"
#include "plan/Recipe.h"

namespace hitstream::pixel::general {
namespace {

/// Highland's formula.
float scatteringIn(float material) {
  if (material <= 0) return 0;
  return square(0.0136F * std::max(0.5F, 1 + 0.038F * roughLog(material))) * material;
}

Surface surfaceOf(const Layer& layer, unsigned index, Vector3 beam) {
  constexpr float kLeastRadius = 0.1F;
  const bool disc = layer.isDisc();
  // Seen from a beam that is off the axis, a cylinder is thicker and the edges of a disc are blurred.
  const float offset = math::sqrt(square(beam.x) + square(beam.y));
  Surface surface{.position = layer.position - (disc ? beam.z : 0),
                  .halfThickness = layer.thickness / 2 + (disc ? 0 : offset),
                  .low = layer.low - (disc ? offset : beam.z),
                  .high = layer.high + (disc ? offset : -beam.z),
                  .lowestHeight = INFINITY,
                  .perHeight = 0,
                  .variancePhi = square(layer.resolutionPhi),
                  .varianceAlong = square(layer.resolutionAlong),
                  .scattering = scatteringIn(layer.material),
                  .inefficiency = clamp(1 - layer.efficiency, 1e-3F, 1),
                  .depthInPixels = layer.depthInPixels,
                  .widthInPixels = layer.widthInPixels,
                  .source = index,
                  .disc = disc ? 1.F : 0.F};
  float highest = -INFINITY;
  for (const float along : {surface.low, surface.high}) {
    const float z = disc ? surface.position : along;
    const float height = heightOf(z / std::max(kLeastRadius, disc ? along : surface.position));
    surface.lowestHeight = std::min(surface.lowestHeight, height);
    highest = std::max(highest, height);
  }
  surface.perHeight = 1 / std::max(1e-3F, highest - surface.lowestHeight);
  return surface;
}

/// Takes in turn the layer that the fewest probes reach just after one of the others.
std::vector<Surface> inOrderOfCrossing(const std::vector<Surface>& surfaces, const ProbeRange& range) {
  std::vector<std::vector<unsigned>> after(surfaces.size(), std::vector<unsigned>(surfaces.size()));
  forEachProbe(surfaces, range, [&](float /*slope*/, std::span<const Passage> passages) {
    for (std::size_t i = 1; i < passages.size(); ++i) ++after[passages[i].layer][passages[i - 1].layer];
  });
  std::vector<unsigned> left(surfaces.size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<Surface> ordered;
  while (!left.empty()) {
    const auto next = std::ranges::min_element(
        left, {}, [&](unsigned layer) { return std::accumulate(after[layer].begin(), after[layer].end(), 0U); });
    ordered.push_back(surfaces[*next]);
    for (std::vector<unsigned>& counts : after) counts[*next] = 0;
    left.erase(next);
  }
  return ordered;
}

float bendOf(float tesla) { return static_cast<float>(-kGeVPerTeslaCm * tesla); }

/// Probes that curl more tightly cross too few layers to link them, and the links of stiffer tracks would suffer.
float mostCurvatureIn(const Detector& detector) {
  constexpr float kLeastRadius = 8;
  float outermost = 0;
  for (const Layer& layer : detector.layers)
    outermost = std::max(outermost, layer.isDisc() ? layer.high : layer.position);
  return 1 / std::min(kLeastRadius, outermost / 2);
}

void addZones(const Surface& surface, const Detector& detector, float beamZ, std::vector<Zone>& zones) {
  const auto edge = [&](unsigned zone) {
    return slopeAt(surface.lowestHeight + static_cast<float>(zone) / (kZones * surface.perHeight));
  };
  for (unsigned zone = 0; zone < kZones; ++zone) {
    const float z = surface.disc != 0 ? surface.position : surface.position * (edge(zone) + edge(zone + 1)) / 2;
    zones.push_back({bendOf(detector.fieldAt(z + beamZ)), kTurn * (edge(zone + 1) - edge(zone))});
  }
}

/// Gathers the links of one pass from its probes.
class Linker {
 public:
  Linker(std::span<const Surface> surfaces, const Recipe& recipe, const Pass& pass)
      : surfaces_(surfaces), recipe_(recipe), pass_(pass), links_(surfaces.size() * kZones) {}

  void add(std::span<const Passage> passages) {
    // Layers that a probe only grazes are neither counted nor missed, but there is a limit to them.
    constexpr std::size_t kFarthest = 3;
    float rank = 0;
    for (std::size_t middle = 0; middle < passages.size(); rank += passages[middle++].sure ? 1 : 0) {
      if (static_cast<float>(middle) < recipe_.firstRank || rank > recipe_.lastRank) continue;
      float innerSkips = 0;
      for (std::size_t back = 1; back <= std::min(middle, kFarthest); ++back) {
        const std::size_t inner = middle - back;
        float skips = innerSkips;
        for (std::size_t outer = middle + 1;
             outer < passages.size() && outer - middle <= kFarthest && skips <= recipe_.skips; ++outer) {
          join(passages[inner], passages[middle], passages[outer], skips > 0);
          skips += passages[outer].sure ? 1 : 0;
        }
        innerSkips += passages[inner].sure ? 1 : 0;
      }
    }
  }

  void appendTo(Plan& plan) const {
    for (const std::vector<Link>& links : links_) {
      plan.linkStart.push_back(static_cast<std::uint32_t>(plan.links.size()));
      plan.links.insert(plan.links.end(), links.begin(), links.end());
    }
  }

 private:
  void join(const Passage& inner, const Passage& middle, const Passage& outer, bool skips) {
    // For scattering, and for what lies between the probes.
    constexpr float kMargin = 0.015F;
    if (inner.layer >= middle.layer || middle.layer >= outer.layer) return;
    const auto turned = [&](float r) {
      const float sine = std::min(1.F, pass_.maxCurvature * r / 2);
      const float offset = std::min(1.F, pass_.maxTip / r);
      return sine * arcOverChord(sine) - offset * arcOverChord(offset);
    };
    Link link{INFINITY,    -INFINITY,  0, skips ? kSkipWorth : 1, skips ? surfaces_[outer.layer].inefficiency : 1,
              outer.layer, inner.layer};
    for (const Passage::Face from : middle.faces) {
      for (const Passage::Face to : outer.faces) {
        const float step = (to.slope - from.slope) / (1 + math::abs(from.slope));
        widen(link,
              {step - kMargin, step + kMargin, (turned(to.r) - turned(from.r) + kAzimuthError) / kTurn, 0, 0, 0, 0});
      }
    }
    const Surface& surface = surfaces_[middle.layer];
    const auto [low, high] = std::minmax(middle.faces[0].slope, middle.faces[1].slope);
    const float blur = kProbeStep / 2 * (1 + math::abs(low));
    for (int zone = surface.partOf(low - blur, kZones); zone <= surface.partOf(high + blur, kZones); ++zone) {
      std::vector<Link>& links = links_[middle.layer * kZones + zone];
      const auto same = std::ranges::find_if(
          links, [&](const Link& other) { return other.outer == link.outer && other.inner == link.inner; });
      widen(same != links.end() ? *same : links.emplace_back(link), link);
    }
  }

  static void widen(Link& link, const Link& other) {
    link.lowestStep = std::min(link.lowestStep, other.lowestStep);
    link.highestStep = std::max(link.highestStep, other.highestStep);
    link.swing = std::max(link.swing, other.swing);
    link.worth = std::max(link.worth, other.worth);
    link.odds = std::max(link.odds, other.odds);
  }

  std::span<const Surface> surfaces_;
  Recipe recipe_;
  Pass pass_;
  std::vector<std::vector<Link>> links_;
};

void addRoads(Plan& plan, const ProbeRange& range) {
  std::vector<std::bitset<Detector::kMaxLayers>> crossed(kRoads);
  forEachProbe(plan.surfaces, range, [&](float slope, std::span<const Passage> passages) {
    if (passages.size() > TrackHits::kMaxPerTrack) {
      throw InputError("a track can cross {} layers of the detector, but can have at most {} hits", passages.size(),
                       TrackHits::kMaxPerTrack);
    }
    const float blur = kProbeStep * (1 + math::abs(slope));
    for (const Passage& passage : passages) {
      crossed[roadOf(slope - blur)].set(passage.layer);
      crossed[roadOf(slope + blur)].set(passage.layer);
    }
  });
  for (const auto& layers : crossed) {
    plan.roadStart.push_back(static_cast<std::uint32_t>(plan.roads.size()));
    for (std::size_t layer = 0; layer < plan.surfaces.size(); ++layer) {
      if (layers[layer]) plan.roads.push_back(static_cast<std::uint8_t>(layer));
    }
  }
  plan.roadStart.push_back(static_cast<std::uint32_t>(plan.roads.size()));
}

}  // namespace

Plan::Plan(const Detector& detector, const BeamSpot& spot, const Wanted& asked) : wanted(asked) {
  // The resolution in z of the poorest track, in cm.
  constexpr float kLeastLength = 0.5F;
  constexpr float kWidestBeam = 5;
  // Two hits and the beam give the curvature only to about this.
  constexpr float kCurvatureMargin = 1.05F;
  if (wanted.minPt == 0) wanted.minPt = detector.minPt;
  const auto [least, most] = std::ranges::minmax(detector.field, {}, &Detector::FieldPoint::tesla);
  const float strongest = std::max(math::abs(least.tesla), math::abs(most.tesla));
  beam = {.widthVariance = (square(spot.widthX) + square(spot.widthY)) / 2,
          .length = std::max(kLeastLength, spot.sigmaZ),
          .bend = bendOf(detector.fieldAt(spot.position.z)),
          .fieldSpread = strongest == 0 ? 0 : (most.tesla - least.tesla) / strongest,
          .decayTip = wanted.maxTip / 5,
          .decayShare = wanted.displacedShare};
  const auto rangeOf = [&](float minPt, float lengths, bool keepsToZ) {
    const float curvature = kCurvatureMargin * -bendOf(strongest) / std::max(minPt, wanted.minPt);
    const float margin = keepsToZ ? kLeastLength : INFINITY;
    return ProbeRange{std::min(curvature, mostCurvatureIn(detector)),
                      std::max(wanted.minZ - margin, -lengths * beam.length),
                      std::min(wanted.maxZ + margin, lengths * beam.length), wanted.minEta, wanted.maxEta};
  };

  for (unsigned i = 0; i < detector.layers.size(); ++i) {
    surfaces.push_back(surfaceOf(detector.layers[i], i, spot.position));
  }
  surfaces = inOrderOfCrossing(surfaces, rangeOf(0, kWidestBeam, false));
  for (const Surface& surface : surfaces) addZones(surface, detector, spot.position.z, zones);
  addRoads(*this, rangeOf(0, kWidestBeam, false));

  const float halfWidth = (wanted.maxPhi - wanted.minPhi) / (2 * kTurn) + (wanted.minPhi > wanted.maxPhi ? 0.5F : 0);
  const float centre = wanted.minPhi / kTurn + halfWidth;
  for (const Recipe& recipe : kRecipes) {
    // Tracks from outside the region must take their hits, or the last pass would make fakes of them.
    const ProbeRange range = rangeOf(recipe.minPt, recipe.beamLengths, &recipe == &kRecipes.back());
    const float tip = std::min(recipe.maxTip + 3 * math::sqrt(beam.widthVariance), wanted.maxTip);
    passes.push_back({range.maxCurvature, tip, range.minZ, range.maxZ, centre > 0.5F ? centre - 1 : centre, halfWidth,
                      recipe.seedOdds, recipe.trackScore, static_cast<std::uint32_t>(recipe.minLayers),
                      recipe.mostOuterHits, kStiffCurvature / std::max(kStiffCurvature, range.maxCurvature),
                      recipe.cutsClusters, recipe.widest, static_cast<std::uint32_t>(recipe.seeds),
                      static_cast<std::uint32_t>(linkStart.size())});
    Linker linker(surfaces, recipe, passes.back());
    forEachProbe(surfaces, range, [&](float /*slope*/, std::span<const Passage> passages) { linker.add(passages); });
    linker.appendTo(*this);
  }
  linkStart.push_back(static_cast<std::uint32_t>(links.size()));
}

}  // namespace hitstream::pixel::general
