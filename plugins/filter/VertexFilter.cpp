#include <algorithm>

#include "hitstream/framework/Plugin.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {
namespace {

class VertexFilter : public Module {
 public:
  Pending<List<Vertex>> acquire(Step& step) const { return step.download(step.get(vertices_).vertices); }

  bool produce(Step& /*step*/, Arrived<List<Vertex>> vertices) const {
    const auto counts = [this](const Vertex& vertex) {
      return vertex.ndof + 1 >= minTracks_ && vertex.sumPt2 >= minSumPt2_;
    };
    return std::ranges::count_if(*vertices, counts) >= minVertices_;
  }

 private:
  Reads<Vertices> vertices_ = input("vertices");
  int minVertices_ = parameter("minVertices", 1, {"that an event needs to pass", "", 0, 1e9});
  int minTracks_ = parameter("minTracks", 0, {"of a vertex that counts", "", 0, 1e9});
  float minSumPt2_ = parameter("minSumPt2", 0.F, {"of the tracks of a vertex that counts", "GeV^2", 0, 1e30});
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::VertexFilter>("VertexFilter", "passes the events that have enough good vertices");
}
