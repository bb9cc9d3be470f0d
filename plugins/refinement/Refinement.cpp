#include <algorithm>

#include "FitVertices.h"
#include "FitWeighedVertices.h"
#include "SelectTracks.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/kernel/GridScale.h"
#include "hitstream/kernel/Team.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/BeamSpot.h"
#include "hitstream/tracker/Lineage.h"

namespace hitstream::pixel {

void ScoreTracks::onHost(const KernelContext& /*context*/) const {
  std::fill_n(claims.data(), evidence.hits.size(), 0);
  for (std::uint32_t i = 0, size = candidates.size(); i < size; ++i) judge(i);
}

void ShareHits::onHost(const KernelContext& /*context*/) const {
  for (std::uint32_t i = 0, size = tracks.size(); i < size; ++i) take(i);
}

void FitVertices::onHost(const KernelContext& /*context*/) const { run(HostTeam{}); }

namespace {

LayerExtent extentOf(const Geometry& geometry, unsigned layer) {
  // Covers the stagger of the modules and the bending of a track, in cm.
  constexpr float kEdge = 1;
  const std::uint32_t first = geometry.layerStart[layer];
  const std::uint32_t end = geometry.layerStart[layer + 1];
  LayerExtent extent{0, INFINITY, -INFINITY, first};
  for (std::uint32_t i = first; i < end; ++i) {
    const ModuleGeometry& module = geometry.modules[i];
    const HitPosition centre = hitPosition(module.centre.x, module.centre.y, module.centre.z);
    const float reach = ColumnAxis::kCentre * module.y.pitch - kEdge;
    const float along = layer < kBarrelLayers ? centre.z : centre.r;
    extent.position += (layer < kBarrelLayers ? centre.r : centre.z) / static_cast<float>(end - first);
    extent.low = std::min(extent.low, along - reach);
    extent.high = std::max(extent.high, along + reach);
  }
  return extent;
}

class TrackSelector : public Module {
 public:
  void begin() override {
    for (unsigned layer = 0; layer < kLayers; ++layer) evidence_.layers[layer] = extentOf(geometry_.constant(), layer);
  }

  void produce(Step& step) const {
    const Tracks& candidates = step.get(candidates_);
    checkLineage(candidates, step.get(hits_));
    const Tracks& tracks =
        step.put(tracks_, {candidates.ntuplets, step.column<TrackStatus>(candidates.ntuplets), candidates.fits,
                           candidates.id, candidates.hitsId, candidates.mostFitHits});
    Evidence evidence = evidence_;
    evidence.beamZ = step.host(beamSpot_).position.z;
    evidence.modules = step.get(geometry_).modules;
    evidence.hits = step.get(hits_);
    const auto scores = step.allocate<float>(candidates.capacity());
    const auto claims = step.allocate<atomic::Key64>(evidence.hits.capacity());
    const std::uint32_t scale = scale_.forWork(candidates.capacity());
    step.launch({ScoreTracks::kBlocks * scale},
                ScoreTracks{evidence, allowances_, candidates, tracks.statuses, scores, claims});
    for (const auto pass : {ShareHits::Pass::Claim, ShareHits::Pass::Settle}) {
      step.launch({ShareHits::kBlocks * scale}, ShareHits{pass, tracks, scores, claims, sharedHitPenalty_});
    }
  }

 private:
  float points(const std::string& name, float fallback, const std::string& description) {
    return parameter(name, fallback, {description, "", 0, 1e6});
  }

  Evidence declareEvidence() {
    Evidence evidence{};
    evidence.weights = {points("tipPenalty", 1.5F, "the factor on ln(1 + (tip / its error)^2 / 4)"),
                        points("chi2Penalty", 2.F, "the factor on ln(1 + chi2 / 4)"),
                        points("lowPtPenalty", 1.F, "the factor on -ln(pT / GeV), for pT from 0.5 to 10 GeV"),
                        points("missedLayerPenalty", 2.F, "for each layer that a track crosses without a hit"),
                        points("shortClusterPenalty", 3.F, "for each pixel by which a cluster is too short"),
                        points("longClusterPenalty", 1.5F, "for each pixel by which a cluster is too long"),
                        points("wideClusterPenalty", 1.5F, "for each pixel by which a cluster is too wide")};
    evidence.beamWidth = parameter("beamWidth", 0.002F, {"added in quadrature to the error of tip", "cm", 1e-6, 100});
    return evidence;
  }

  Reads<Tracks> candidates_ = input("candidates");
  Reads<Hits> hits_ = input("hits");
  Needs<Geometry> geometry_ = condition();
  Needs<BeamSpot> beamSpot_ = condition();
  Writes<Tracks> tracks_ = output("tracks");
  /// Without the members that belong to an event.
  Evidence evidence_ = declareEvidence();
  Allowances allowances_{points("tripletAllowance", 6.5F, "the penalties that a loose triplet can bear"),
                         points("quadrupletAllowance", 19.F, "the penalties that a loose track of four hits can bear"),
                         points("longerAllowance", 23.F, "the penalties that a longer loose track can bear")};
  float sharedHitPenalty_ = points("sharedHitPenalty", 5.F, "for one hit that a better track has too");
  /// By the room for tracks.
  GridScale scale_{10'000};
};

class MixtureVertexFinder : public Module {
 public:
  void produce(Step& step) const {
    const auto steps = MixtureFit::of(step, step.get(tracks_));
    step.put(vertices_, steps.result);
    step.launch({}, FitVertices{steps, settings_, step.allocate<MixtureTrack>(steps.tracks.capacity())});
  }

 private:
  Reads<Tracks> tracks_ = input("tracks");
  Writes<Vertices> vertices_ = output("vertices");
  MixtureSettings settings_{
      parameter("minHits", 4U, {"of the loose tracks that are used", "", 3, kMaxHitsPerTrack}),
      parameter("minPt", 0.3F, {"of the loose tracks that are used", "GeV", 0, 1e4}),
      parameter("errorScale", 1.15F, {"the factor on the error of a track's z", "", 0.1, 100}),
      parameter("errorFloor", 0.002F, {"added in quadrature to the errors of a track's z and tip", "cm", 5e-4, 1}),
      parameter("maxSeedError", 0.03F, {"of the z of a track that can start a vertex", "cm", 0, 100}),
      parameter("tripletStrays", 20.F, {"the density in z of triplets that come from no vertex", "1/cm", 1e-3, 1e6}),
      parameter("strays", 0.3F, {"the same for longer tracks", "1/cm", 1e-3, 1e6}),
      parameter("minWorth", 4.5F, {"the gain in log-likelihood that a vertex must bring", "", 0, 1e6}),
      parameter("minTracks", 2U, {"of a vertex", "", 1, 1e6}),
      parameter("rounds", 8U, {"of the fit; each removes up to half of the vertices", "", 4, 1000})};
};

class GeneralVertexFinder : public Module {
 public:
  void produce(Step& step) const {
    const auto kernel = FitWeighedVertices::of(step, step.get(tracks_), settings_);
    step.put(vertices_, kernel.steps.result);
    step.launch({}, kernel);
  }

 private:
  Reads<Tracks> tracks_ = input("tracks");
  Writes<Vertices> vertices_ = output("vertices");
  WeighedSettings settings_{
      parameter("minHits", 3U, {"of the loose tracks that are used", "", 3, kMaxHitsPerTrack}),
      parameter("minPt", 0.F, {"of the loose tracks that are used", "GeV", 0, 1e4}),
      parameter("maxSeedError", 0.15F, {"of the z of a track that can start a vertex", "cm", 0, 100}),
      parameter("minWorth", 3.1F,
                {"the gain in log-likelihood that a vertex must bring among 1000 tracks", "", 0, 1e6}),
      parameter("minTracks", 2U, {"of a vertex", "", 1, 1e6}),
      parameter("maxRounds", 32U,
                {"of the fit, which ends once no vertex goes", "", FitWeighedVertices::kFewestRounds, 1000})};
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::TrackSelector>(
      "TrackSelector", "judges fitted tracks anew, by their fit, clusters and missed layers, and removes duplicates");
  registry.add<hitstream::pixel::MixtureVertexFinder>(
      "MixtureVertexFinder", "fits the z of the tracks as a mixture of vertices, chosen by their likelihood");
  registry.add<hitstream::pixel::GeneralVertexFinder>(
      "GeneralVertexFinder",
      "fits a mixture of vertices to all tracks, weighed by how likely they are to be real and prompt");
}
