#include <memory>
#include <mutex>

#include "Sequence.h"
#include "hitstream/framework/Module.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/kernel/GridScale.h"

namespace hitstream::pixel::general {
namespace {

/// From hits to fitted tracks that share none, in any detector.
class GeneralTrackFinder : public Module {
 public:
  void begin() override {
    if (wanted_.minEta > wanted_.maxEta) throw InputError("{0}.minEta is above {0}.maxEta", label());
    if (wanted_.minZ > wanted_.maxZ) throw InputError("{0}.minZ is above {0}.maxZ", label());
    const auto* detector = detector_.versions().constant();
    const auto* beam = beamSpot_.versions().constant();
    if (detector != nullptr && beam != nullptr) {
      newest_ = constant_ = std::make_shared<const Planned>(detector->host(), beam->host(), wanted_);
    }
  }

  void produce(Step& step) const {
    const Hits& hits = step.get(hits_);
    const ESProduct<Plan>& plan = planFor(step);
    const std::size_t layers = plan.host().surfaces.size();
    if (hits.layerStart.size() != layers + 1) {
      throw InputError("the hits are on {} layers, but the detector has {}", hits.layerStart.size() - 1, layers);
    }
    if (hits.capacity() > kMaxHits) throw EventRefused("it has room for more than {} hits", kMaxHits);
    const Found found =
        findTracks(step, {step.get(plan), plan.host().passes, plan.host().wanted, hits, step.get(dead_),
                          step.room(candidates_, 1024 + hits.capacity() / 3), scale_.forWork(hits.capacity())});
    step.put(tracks_, found.tracks);
    step.put(trackHits_, found.trackHits);
    step.put(shortcuts_, found.shortcuts);
  }

 private:
  /// A plan, and the conditions that it was made for.
  struct Planned {
    Planned(const Detector& itsDetector, const BeamSpot& itsBeam, const Wanted& wanted)
        : detector(&itsDetector), beam(itsBeam), plan(Plan(itsDetector, itsBeam, wanted)) {}

    bool suits(const Detector& otherDetector, const BeamSpot& other) const {
      const auto valuesOf = [](const BeamSpot& spot) {
        return std::tie(spot.position.x, spot.position.y, spot.position.z, spot.sigmaZ, spot.widthX, spot.widthY);
      };
      return detector == &otherDetector && valuesOf(beam) == valuesOf(other);
    }

    const Detector* detector;
    BeamSpot beam;
    ESProduct<Plan> plan;
  };

  /// The slot keeps it alive until its next event.
  const ESProduct<Plan>& planFor(Step& step) const {
    const Detector& detector = step.host(detector_);
    const BeamSpot& beam = step.host(beamSpot_);
    std::shared_ptr<const Planned>& own = step.get(plans_);
    if (!own || !own->suits(detector, beam)) {
      const std::scoped_lock lock(mutex_);
      own = newest_.lock();
      if (!own || !own->suits(detector, beam)) newest_ = own = std::make_shared<const Planned>(detector, beam, wanted_);
    }
    return own->plan;
  }

  Wanted declareWanted() {
    constexpr float kAnyEta = 7;
    constexpr float kAnyPhi = 3.1416F;
    constexpr double kPhiLimit = 3.142;
    constexpr float kAnyZ = 1000;
    return {
        parameter("minPt", 0.F, {"of the tracks to look for; 0 is that of the detector's page", "GeV", 0, 1e4}),
        parameter("maxTip", 0.3F, {"the largest distance of such a track from the beam", "cm", 0.001, 10}),
        parameter("minEta", -kAnyEta, {"of the region to search", "", -kAnyEta, kAnyEta}),
        parameter("maxEta", kAnyEta, {"of the region to search", "", -kAnyEta, kAnyEta}),
        parameter("minPhi", -kAnyPhi,
                  {"of the region, which passes through pi if this is above maxPhi", "rad", -kPhiLimit, kPhiLimit}),
        parameter("maxPhi", kAnyPhi, {"of the region to search", "rad", -kPhiLimit, kPhiLimit}),
        parameter("minZ", -kAnyZ, {"of the region, along the beam from its spot", "cm", -kAnyZ, kAnyZ}),
        parameter("maxZ", kAnyZ, {"of the region, along the beam from its spot", "cm", -kAnyZ, kAnyZ}),
        parameter("displacedShare", Wanted{}.displacedShare,
                  {"how many tracks are expected not to come from the beam; more finds more of them, and more fakes",
                   "", 0.001, 0.9})};
  }

  /// The hits at pile-up 50 in Phase-1, which the kernels' own numbers of blocks suit.
  static constexpr std::uint64_t kUsualHits = 15'000;
  static constexpr std::uint32_t kMostCandidates = kMostSeeds * kMaxHits;

  Reads<Hits> hits_ = input("hits");
  Reads<DeadRegions> dead_ = input("dead");
  Needs<Detector> detector_ = condition();
  Needs<BeamSpot> beamSpot_ = condition();
  Writes<Tracks> tracks_ = output("tracks");
  Writes<TrackHits> trackHits_ = output("trackHits");
  Writes<Span<Shortcuts>> shortcuts_ = output("tracks");
  Wanted wanted_ = declareWanted();
  Capacity candidates_ =
      capacity("candidates for tracks in one pass", "maxCandidates", kMostCandidates, kMostCandidates);
  GridScale scale_{kUsualHits};
  PerSlot<std::shared_ptr<const Planned>> plans_ = perSlot();
  /// For conditions that never change, so that no event waits for it.
  std::shared_ptr<const Planned> constant_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<const Planned> newest_;
};

}  // namespace
}  // namespace hitstream::pixel::general

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::general::GeneralTrackFinder>("GeneralTrackFinder",
                                                              "finds and fits tracks in any detector, at any pile-up");
}
