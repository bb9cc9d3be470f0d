#include <array>
#include <cmath>
#include <filesystem>
#include <string>

#include "BeamSums.h"
#include "hitstream/base/Figures.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/framework/state/Accumulator.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream::pixel {

void SampleTracks::onHost(const KernelContext& /*context*/) const {
  for (std::uint32_t i = 0; i < sample.size(); ++i) choose(i);
}

namespace {

/// Fits the beam over the timed events, and warns if it is not where the job was told.
class BeamFit : public Accumulator<BeamSums>, public HasFigures {
 public:
  BeamFit() {
    if (!file_.empty()) usesFile({FileUse::Kind::Report, file_});
  }

  void divide(bool gathers) override {
    Accumulator::divide(gathers);
    writes_ = gathers;
  }

  void begin() override {
    if (file_.empty() || !writes_) return;
    std::error_code none;
    if (const auto size = std::filesystem::file_size(file_, none);
        !none && size != 0 && size != BeamSpot{}.bytes().size())
      throw InputError("{} holds no beam spot, so it is not replaced; remove it, or choose another name", file_);
    // A trial, so that a bad path fails before the first event.
    const OutputFile trial(file_);
  }

  Pending<Span<BeamTrack>> acquire(Step& step) const {
    const auto sample = step.allocate<BeamTrack>(sampleSize_);
    step.launch(Blocks{(sampleSize_ - 1) / SampleTracks::kThreads + 1}, SampleTracks{step.get(tracks_), sample});
    return step.download(sample);
  }

  void produce(Step& step, Arrived<Span<BeamTrack>> sample) const {
    if (!step.event().warmUp) sum(step).add({sample->data(), sample->size()}, step.host(beamSpot_));
  }

  Figures figures() const override {
    const std::optional<FittedBeam> beam = total().fit();
    Figures all{{"tracks", figure(beam ? beam->tracks : 0)}};
    if (!beam) return all;
    for (const Result& result : resultsOf(*beam)) {
      all.emplace_back(result.name, result.value);
      all.emplace_back(std::string(result.name) + "Error", result.change.error);
    }
    return all;
  }

  void finish(const JobEnd& /*end*/) override {
    const std::optional<FittedBeam> beam = total().fit();
    if (total().disagree()) {
      logWarning(
          "the tracks of most events agree on no beam. If it may be further from the beam spot than tracks.maxTip, "
          "raise that, and fit it with --writeBeamSpot FILE");
    } else if (beam && beam->collisions >= FittedBeam::kFewestCollisions) {
      warnOf(*beam);
    }
    if (file_.empty()) return;
    if (!beam) throw InputError("{} is not written: no event has five tracks that agree on a beam", file_);
    OutputFile file(file_);
    file.write(beam->spot().bytes());
    file.commit();
    report("The beam for {}, from {} tracks:", file_, beam->tracks);
    for (const Result& result : resultsOf(*beam)) {
      report("  {:<7}{:12.6f} +- {:.6f}{}", result.name, result.value, result.change.error, result.unit);
    }
  }

 private:
  struct Result {
    const char* name;
    const char* unit;
    double value;
    /// From what the job was told.
    Estimate change;
    /// The largest change that does no harm.
    double harmless;
  };

  std::array<Result, 6> resultsOf(const FittedBeam& beam) const {
    // The windows in z have room to spare, and a shorter beam only wastes time.
    constexpr double kSpareLength = 1. / 3;
    const BeamSpot spot = beam.spot();
    const double length = beam.told.sigmaZ;
    const double slope = tolerance_ / std::max(length, beam.length.value);
    const Estimate longer{beam.length.value - length, beam.length.error};
    return {{{"x", " cm", spot.position.x, beam.x, tolerance_},
             {"y", " cm", spot.position.y, beam.y, tolerance_},
             {"z", " cm", spot.position.z, beam.z, length},
             {"slopeX", "", spot.slopeX, beam.slopeX, slope},
             {"slopeY", "", spot.slopeY, beam.slopeY, slope},
             {"length", " cm", spot.sigmaZ, longer, longer.value > 0 ? kSpareLength * length : INFINITY}}};
  }

  void warnOf(const FittedBeam& beam) const {
    std::string offsets;
    for (const auto& [name, unit, value, change, harmless] : resultsOf(beam)) {
      if (!change.exceeds(harmless)) continue;
      offsets += fmt::format("{}{:+.3g} +- {:.1g}{} in {}", offsets.empty() ? "" : ", ", change.value, change.error,
                             unit, name);
    }
    if (offsets.empty() && total().wanders()) {
      logWarning(
          "the beam moves: in {} events it is not where the beam spot says, so tracks and vertices may be lost. Fit "
          "each stretch of events with --writeBeamSpot FILE, and give those as beamSpot.changes",
          total().astray());
    }
    if (offsets.empty()) return;
    logWarning(
        "the beam is not where the beam spot says: the tracks show an offset of {}. Tracks and vertices may be lost. "
        "{} --set beamSpot.file={}; a fit with that corrects what the lost ones have biased",
        offsets, file_.empty() ? "Fit it with --writeBeamSpot FILE, and rerun with" : "Rerun with",
        file_.empty() ? "FILE" : file_);
  }

  Reads<Tracks> tracks_ = input("tracks");
  Needs<BeamSpot> beamSpot_ = condition();
  std::string file_ = parameter<std::string>("file", "", incidental({"where to write the beam spot, if anywhere"}));
  std::uint32_t sampleSize_ = parameter("tracks", 64U, {"the most that it takes from an event", "", 5, 1 << 16});
  double tolerance_ =
      parameter("tolerance", 0.003, {"it warns of a beam that is further off to the side", "cm", 0, 1e4});
  bool writes_ = true;
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::BeamFit>(
      "BeamFit", "fits the beam's position, slopes and length, and warns if they are not as told");
}
