#include <array>

#include "FindVertices.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/kernel/GridScale.h"
#include "hitstream/kernel/Team.h"

namespace hitstream::pixel {

void FindVertices::onHost(const KernelContext& context) const {
  std::array<std::uint32_t, Clustering::kBins> bins{};
  run(HostTeam{}, context, bins.data(), {});
}

namespace {

class VertexFinder : public Module {
 public:
  void produce(Step& step) const {
    const Tracks& tracks = step.get(tracks_);
    const Room room = step.room(selected_, tracks.capacity() / 8 + 256);
    const auto list = step.list<Vertex>(room.size);
    const Vertices& result =
        step.put(vertices_, {list, step.column<std::uint32_t>(list), step.list<VertexTrack>(room.size), tracks.id});
    const FindVertices::Arrays far{step.allocate<BinnedTrack>(room.size).data(),
                                   step.allocate<std::uint32_t>(room.size).data(),
                                   step.allocate<std::uint8_t>(room.size).data(),
                                   step.allocate<std::uint32_t>(room.size).data(),
                                   step.allocate<Member>(room.size).data(),
                                   step.allocate<VertexWork>(room.size).data(),
                                   list.data()};
    step.launch(
        {}, FindVertices{tracks, cuts_, mark(step, tracks), result, room, step.allocate<BeamTrack>(room.size), far});
  }

 private:
  Span<const std::uint8_t> mark(Step& step, const Tracks& tracks) const {
    if (step.backend() == Backend::Cpu) return {};
    const std::uint32_t scale = scale_.forWork(tracks.capacity());
    if (scale == 1) return {};
    const auto marks = step.allocate<std::uint8_t>(tracks.capacity());
    step.launch({MarkTracks::kBlocks * scale}, MarkTracks{tracks, cuts_, marks});
    return marks;
  }

  ClusteringMethod method() {
    const auto name = parameter<std::string>(
        "method", "density",
        {.description = "how tracks are clustered", .choices = {"density", "dbscan", "iterative"}});
    if (name == "dbscan") return ClusteringMethod::Dbscan;
    return name == "iterative" ? ClusteringMethod::Iterative : ClusteringMethod::Density;
  }

  Reads<Tracks> tracks_ = input("tracks");
  Writes<Vertices> vertices_ = output("vertices");
  VertexCuts cuts_{
      parameter("minHits", 4U, {"of the loose tracks that are used", "", 3, kMaxHitsPerTrack}),
      parameter("minPt", 0.5F, {"of the loose tracks that are used", "GeV", 0, 1e4}),
      {method(), parameter("minNeighbours", 2U, {"that a track needs to seed a vertex", "", 1, 1e6}),
       parameter("maxDistance", 0.07F, {"between neighbouring tracks", "cm", 0, 100}),
       parameter("maxError", 0.01F, {"of the z of a track that can seed a vertex", "cm", 0, 100}),
       parameter("maxChi2", 9.F, {"of the distance between compatible tracks", "", 0, 1e9})},
      parameter("firstOutlierChi2", 50.F, {"above which a track leaves its vertex in the first fit", "", 0, 1e30}),
      parameter("secondOutlierChi2", 5000.F, {"above which a track leaves its vertex in the second fit", "", 0, 1e30}),
      {parameter("splitMinNdof", 4, {"of a vertex that may be split", "", 1, 1e9}),
       parameter("splitMinChi2PerNdof", 9.F, {"of a vertex that may be split", "", 0, 1e30}),
       parameter("splitMinSeparation", 4.F, {"squared distance of the two halves, over its variance", "", 0, 1e30}),
       parameter("splitMaxRounds", 20U, {"of the division in two", "", 1, 1000})}};
  Capacity selected_ = capacity("tracks for vertex finding", "maxTracks", 100'000, 1U << 24);
  /// By the room for tracks.
  GridScale scale_{10'000};
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::VertexFinder>("VertexFinder",
                                               "clusters tracks in z, and fits, splits and sorts the vertices");
}
