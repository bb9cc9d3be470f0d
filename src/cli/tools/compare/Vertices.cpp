#include <cmath>
#include <set>

#include "hitstream/cli/tools/compare/Checks.h"

namespace hitstream::compare {
namespace {

constexpr double kNoVertex = -1;

std::string nameOfVertex(const VertexRow& vertex) {
  return fmt::format("event {:.0f}, vertex {:.0f} (z = {:.7g})", vertex.event, vertex.vertex, vertex.z);
}

RowDifference compareDetails(const VertexRow& a, const VertexRow& b, const Options& options) {
  RowDifference difference;
  difference.requireEqual("ndof", a.ndof, b.ndof);
  difference.requireClose("weight", a.weight, b.weight, options.relativeTolerance);
  difference.requireClose("chi2", a.chi2, b.chi2, options.relativeTolerance, kChi2Floor);
  difference.requireClose("sum_pt2", a.sumPt2, b.sumPt2, options.relativeTolerance);
  return difference;
}

bool contains(const std::vector<const VertexRow*>& vertices, double number) {
  return std::ranges::find(vertices, number, &VertexRow::vertex) != vertices.end();
}

}  // namespace

Matching<VertexRow> compareVertices(const std::vector<VertexRow>& a, const std::vector<VertexRow>& b, Checks& checks) {
  auto vertices = match(a, b, &VertexRow::z, [&](double inA, double inB) {
    return std::abs(inA - inB) * kMicrometresPerCm <= checks.options.vertexTolerance;
  });
  countUnpaired(vertices, checks.vertices, nameOfVertex);
  checks.vertices.agree(vertices.pairs.size());
  for (const auto& pair : vertices.pairs) {
    compareDetails(*pair.a, *pair.b, checks.options).countIn(checks.vertexDetails, [&] {
      return nameOfVertex(*pair.a);
    });
  }
  return vertices;
}

void compareAssignments(const Matching<TrackRow>& tracks, const Matching<VertexRow>& vertices, Checks& checks) {
  std::set<std::pair<double, double>> partners;
  for (const auto& pair : vertices.pairs) partners.emplace(pair.a->vertex, pair.b->vertex);
  for (const auto& pair : tracks.pairs) {
    const double inA = pair.a->vertex;
    const double inB = pair.b->vertex;
    if (inA == kNoVertex && inB == kNoVertex) continue;
    // A vertex without a partner has been counted already.
    if (contains(vertices.onlyInA, inA) || contains(vertices.onlyInB, inB)) continue;
    checks.assignments.expect(partners.contains({inA, inB}), [&] {
      return fmt::format("event {:.0f}, track {:.0f}: vertex {:.0f} in A is not vertex {:.0f} in B", pair.a->event,
                         pair.a->track, inA, inB);
    });
  }
}

}  // namespace hitstream::compare
