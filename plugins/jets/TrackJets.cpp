#include <algorithm>

#include "FindJets.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/kernel/Team.h"
#include "hitstream/tracker/Lineage.h"

namespace hitstream::pixel {
namespace {

struct Thread : HostTeam {
  template <class F>
  FindJets::Key least(std::uint32_t size, F key) const {
    FindJets::Key least = FindJets::kNoKey;
    for (std::uint32_t i = 0; i < size; ++i) least = std::min(least, key(i));
    return least;
  }
};

class TrackJets : public Module {
 public:
  void produce(Step& step) const {
    const Tracks& tracks = step.get(tracks_);
    const Vertices& vertices = step.get(vertices_);
    checkLineage(vertices, tracks);
    const Room room = step.room(clustered_, 512);
    const Jets& jets = step.put(jets_, {step.list<Jet>(room.size)});
    const Ht& ht = step.put(ht_, {step.zeroed<float>(1)});
    const auto hardness = step.allocate<atomic::Key64>(vertices.vertices.capacity());
    step.launch(
        {}, FindJets{tracks, vertices, cuts_, room, hardness, step.allocate<FindJets::Cluster>(room.size), jets, ht});
  }

 private:
  Reads<Tracks> tracks_ = input("tracks");
  Reads<Vertices> vertices_ = input("vertices");
  Writes<Jets> jets_ = output("jets");
  Writes<Ht> ht_ = output("ht");
  JetCuts cuts_{parameter("minHits", 4U, {"of the loose tracks that are used", "", 3, kMaxHitsPerTrack}),
                parameter("minPt", 1.F, {"of the loose tracks that are used", "GeV", 0.01, 1e4}),
                parameter("saturation", 100.F, {"the most pT that one track counts for", "GeV", 0.01, 1e6}),
                parameter("maxAbsEta", 2.5F, {"of the tracks that are used", "", 0, 100}),
                parameter("maxDz", 0.1F, {"of those tracks from the primary vertex", "cm", 0, 1e4}),
                parameter("radius", 0.4F, {"of anti-kt, in eta and phi", "", 0.01, 3}),
                parameter("minJetPt", 5.F, {"of the jets that are kept, and summed for HT", "GeV", 0, 1e6})};
  Capacity clustered_ = capacity("tracks for jet finding", "maxTracks", 8192, 1U << 16);
};

}  // namespace

void FindJets::onHost(const KernelContext& context) const {
  join(Thread{}, clusters.data(), gather(HostTeam{}, context));
}

}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::TrackJets>("TrackJets", "finds anti-kt jets of the primary vertex's tracks, and HT");
}
