#include "MakeHits.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/kernel/GridScale.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::pixel {
namespace {

struct RecHits : Module {
  Reads<Clusters> clusters = input("clusters");
  Needs<Geometry> geometry = condition();
  Needs<BeamSpot> beamSpot = condition();
  Writes<Hits> hits = output("hits");
  /// By the room for clusters.
  GridScale scale{16'000};

  void produce(Step& step) const {
    const Clusters& in = step.get(clusters);
    const auto positions = step.column<HitPosition>(in.clusters);
    const Hits& out = step.put(
        hits, {positions, step.column<HitShape>(in.clusters), step.column<HitLocal>(in.clusters),
               step.column<std::uint32_t>(in.clusters), step.allocate<std::uint32_t>(kLayers + 1), positions.data()});
    const BeamSpot& beam = step.host(beamSpot);
    step.launch({MakeHits::kBlocks * scale.forWork(in.clusters.capacity())},
                MakeHits{in, step.get(geometry), beam.position, beam.slopeX, beam.slopeY, out});
  }
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::RecHits>("RecHits", "gives each cluster a position and errors");
}
