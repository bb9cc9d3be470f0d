#include "TrackFinder.h"
#include "hitstream/base/Log.h"
#include "hitstream/phase1/Nominal.h"

namespace hitstream::pixel {
namespace {

/// The radius of a track in 3.8 T, in cm for each GeV of pT.
constexpr float kRadiusPerGeV = 87.78F;
constexpr float kUsualMinPt = 0.3F;

/// Exactly 1 at the default.
float overNominal(float field) { return field / static_cast<float>(kNominalField); }

/// The factor on the curvatures of the search. In a weak field a track bends less than it scatters, so it has a floor.
float bendingOf(float field) { return std::max(overNominal(field), 0.5F); }

}  // namespace

void TrackFinder::begin() {
  topology_.emplace(LayerPairs(standardPairs(settings_.pairs)));

  // In cm. On a tighter circle no hits of neighbouring barrel layers are within their window in azimuth.
  constexpr float kLeastRadius = 35;
  const float reach = kLeastRadius / kRadiusPerGeV * overNominal(settings_.field);
  const float doubletMinPt =
      std::sqrt(settings_.doublets.minDiameter2) / 2 / kRadiusPerGeV * bendingOf(settings_.field);
  std::string cuts;
  const auto note = [&](bool tooLow, const char* name) {
    if (tooLow) cuts += fmt::format("{}{}.{}", cuts.empty() ? "" : ", ", label(), name);
  };
  note(doubletMinPt > 0 && doubletMinPt < reach, "doubletMinPt");
  note(settings_.quality.triplets.minPt < reach, "tripletMinPt");
  // Its default only cuts away bad fits.
  note(settings_.quality.longer.minPt < std::min(reach, kUsualMinPt), "minPt");
  if (cuts.empty()) return;
  logWarning(
      "{}: the fixed windows of this finder reach no pT below about {:.2g} GeV in this field; --config general does",
      cuts, reach);
}

DoubletCuts TrackFinder::declareDoubletCuts() {
  DoubletCuts cuts{parameter("clusterSizeCuts", true, {"cut doublets on the lengths of their clusters"}),
                   parameter("idealConditions", true, {"trust the cluster lengths on all ladders of barrel layer 1"}),
                   parameter("z0Cut", true, {"cut doublets on their z at the beam and on their difference in r"}),
                   parameter("maxZ0", 12.F, {"of a doublet, at the beam", "cm", 0.1, 100}), 0};
  const bool ptCut = parameter("ptCut", true, {"cut doublets on their pT"});
  const float radius = parameter("doubletMinPt", 0.5F, {"of a doublet from the beam", "GeV", 0, 100}) * kRadiusPerGeV;
  cuts.minDiameter2 = ptCut ? 4 * radius * radius : 0;
  return cuts;
}

ConnectionCuts TrackFinder::declareConnectionCuts() {
  return {parameter("minMomentum", 0.9F, {"at which the limits on the kink in r-z hold", "GeV", 0.01, 100}),
          parameter("barrelTheta", 0.002F, {"limit on the kink in r-z at a barrel hit", "rad", 0, 1}),
          parameter("forwardTheta", 0.003F, {"limit on the kink in r-z at a forward hit", "rad", 0, 1}),
          parameter("maxCurvature", 0.0328407224959F,
                    {"of three hits, signed, at 3.8 T; it scales with the field", "1/cm", 0, 1}),
          parameter("layer1MaxDistance", 0.15F, {"from the beam, of three hits that start in layer 1", "cm", 0, 10}),
          parameter("maxDistance", 0.25F, {"from the beam, of three hits that start elsewhere", "cm", 0, 10})};
}

QualityCuts TrackFinder::declareQualityCuts() {
  const auto coefficient = [this](const char* name, float value) {
    return parameter(name, value, {"a coefficient of the cubic in pT that limits chi2", "", -1e6, 1e6});
  };
  return {coefficient("chi2Constant", 0.68177776F),
          coefficient("chi2Linear", 0.74609577F),
          coefficient("chi2Quadratic", -0.08035491F),
          coefficient("chi2Cubic", 0.00315399F),
          parameter("chi2Scale", 30.F, {"the factor on that cubic; 45 suits the Riemann fit", "", 0, 1e9}),
          parameter("chi2MaxPt", 10.F, {"above which the limit on chi2 stays the same", "GeV", 0, 1e4}),
          {parameter("tripletMaxTip", 0.3F, {"of a loose triplet", "cm", 0, 100}),
           parameter("tripletMinPt", 0.5F, {"of a loose triplet", "GeV", 0, 1e4}),
           parameter("tripletMaxZip", 12.F, {"of a loose triplet", "cm", 0, 1000})},
          {parameter("maxTip", 0.5F, {"of a loose track of four or more hits", "cm", 0, 100}),
           parameter("minPt", kUsualMinPt, {"of a loose track of four or more hits", "GeV", 0, 1e4}),
           parameter("maxZip", 12.F, {"of a loose track of four or more hits", "cm", 0, 1000})}};
}

TrackFinder::Settings TrackFinder::declareSettings() {
  const std::uint32_t minHits = parameter(
      "minHits", 3U, {"of an ntuplet; above 3, no pair jumps a layer and ntuplets start in layer 1", "", 3, 5});
  const bool triplets = minHits == 3;
  const bool jumps = parameter("jumps", true, {"with triplets, use the layer pairs that jump a layer"});
  const bool forwardJumps = parameter("forwardJumps", true, {"of those, also the ones that end on a disk"});
  Settings settings{
      minHits,
      {triplets && jumps, forwardJumps, triplets},
      declareDoubletCuts(),
      declareConnectionCuts(),
      {parameter("earlyFishbone", true, {"remove the longer of two aligned doublets before paths are followed"}),
       parameter("lateFishbone", false, {"mark as bad the ntuplets with the longer of two aligned doublets"}),
       parameter("fishboneCos2", 0.99999F, {"the squared cosine from which two doublets are aligned", "", 0, 1})},
      parameter("gapTest", false, {"keep only the triplets that point at a gap in the layer that they lack"}),
      parameter<std::string>("fit", "brokenLine",
                             {.description = "the method", .choices = {"brokenLine", "riemann"}}) == "riemann"
          ? FitMethod::Riemann
          : FitMethod::BrokenLine,
      parameter("fitHits", 4U, {"a longer track is fitted on this many of its first hits", "", 4, 5}),
      parameter("field", static_cast<float>(kNominalField),
                {"pT for each cm of radius, which is 0.003 for each tesla", "GeV/cm", 1e-6, 1}),
      declareQualityCuts()};
  const float ratio = bendingOf(settings.field);
  settings.doublets.minDiameter2 /= ratio * ratio;
  settings.doublets.derive();
  settings.connections.maxCurvature *= ratio;
  return settings;
}

}  // namespace hitstream::pixel
