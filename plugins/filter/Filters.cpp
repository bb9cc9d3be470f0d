// Each of these takes four bytes of an event from the device.

#include "Count.h"
#include "hitstream/framework/Plugin.h"

namespace hitstream::pixel {
namespace {

/// Passes the events in which enough rows of a product count.
template <class Cut>
class CountingFilter : public Module {
 public:
  Pending<Span<std::uint32_t>> acquire(Step& step) const {
    const auto count = step.zeroed<std::uint32_t>(1);
    step.launch(Blocks{Cut::kBlocks}, Count<Cut>{step.get(product_), cut_, count});
    return step.download(count);
  }

  bool produce(Step& /*step*/, Arrived<Span<std::uint32_t>> count) const { return (*count)[0] >= least_; }

 protected:
  CountingFilter(const char* product, const char* least)
      : product_(input(product)), least_(parameter(least, 1U, {"that an event needs to pass", "", 0, 1e9})) {}

  Cut cut_{};

 private:
  Reads<typename Cut::Product> product_;
  std::uint32_t least_;
};

struct TrackFilter : CountingFilter<TrackCut> {
  TrackFilter() : CountingFilter("tracks", "minTracks") {
    constexpr const char* kAbout = "of a loose track that counts";
    cut_ = {parameter("minHits", 3U, {kAbout, "", 3, kMaxHitsPerTrack}),
            parameter("minPt", 0.F, {kAbout, "GeV", 0, 1e6}), parameter("maxAbsEta", 100.F, {kAbout, "", 0, 100}),
            parameter("minAbsTip", 0.F, {kAbout, "cm", 0, 1e4}),
            parameter("maxChi2", 1e30F, {"per degree of freedom, of a loose track that counts", "", 0, 1e30})};
  }
};

struct VertexFilter : CountingFilter<VertexCut> {
  VertexFilter() : CountingFilter("vertices", "minVertices") {
    cut_ = {parameter("minTracks", 0, {"of a vertex that counts", "", 0, 1e9}),
            parameter("minSumPt2", 0.F, {"of the tracks of a vertex that counts", "GeV^2", 0, 1e30})};
  }
};

struct JetFilter : CountingFilter<JetCut> {
  JetFilter() : CountingFilter("jets", "minJets") {
    constexpr const char* kAbout = "of a jet that counts";
    cut_ = {parameter("minPt", 0.F, {kAbout, "GeV", 0, 1e6}), parameter("maxAbsEta", 100.F, {kAbout, "", 0, 100}),
            parameter("minTracks", 1U, {kAbout, "", 1, 1e9})};
  }
};

struct HtFilter : Module {
  Reads<Ht> ht = input("ht");
  float minHt = parameter("minHt", 0.F, {"that an event needs to pass", "GeV", 0, 1e9});

  Pending<Ht> acquire(Step& step) const { return step.download(ht); }
  bool produce(Step& /*step*/, Arrived<Ht> found) const { return found->sum[0] >= minHt; }
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  using namespace hitstream::pixel;
  registry.add<TrackFilter>("TrackFilter", "passes the events that have enough good tracks");
  registry.add<VertexFilter>("VertexFilter", "passes the events that have enough good vertices");
  registry.add<JetFilter>("JetFilter", "passes the events that have enough good jets");
  registry.add<HtFilter>("HtFilter", "passes the events whose jets have enough pT together");
}
