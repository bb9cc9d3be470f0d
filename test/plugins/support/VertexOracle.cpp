#include <algorithm>
#include <cmath>
#include <numeric>

#include "plugins/support/Oracles.h"

namespace hitstream::test {
namespace {
using namespace pixel;

struct Point {
  std::uint32_t track;
  float z;
  float variance;
  float pt2;
  unsigned density = 0;
  const Point* parent = nullptr;
  std::int32_t vertex = VertexTrack::kNoise;
};

using Points = std::vector<Point>;
using Members = std::vector<Point*>;

struct Clusterer {
  const Parameters& given;
  Points& points;
  std::string method = given.get<std::string>("method", "density");
  unsigned minNeighbours = given.get("minNeighbours", 2U);
  float maxDistance = given.get("maxDistance", 0.07F);
  float maxError = given.get("maxError", 0.01F);
  float maxChi2 = given.get("maxChi2", 9.F);

  bool close(const Point& a, const Point& b) const { return &a != &b && std::abs(a.z - b.z) <= maxDistance; }
  bool compatible(const Point& a, const Point& b) const {
    return close(a, b) && (a.z - b.z) * (a.z - b.z) <= maxChi2 * (a.variance + b.variance);
  }
  bool core(const Point& point) const { return point.density >= minNeighbours; }

  /// Among equals, the one with the larger z, and then the earlier one.
  template <class Eligible>
  const Point* nearest(const Point& point, Eligible eligible) const {
    const auto key = [&](const Point& other) { return std::pair(std::abs(other.z - point.z), -other.z); };
    const Point* best = nullptr;
    for (const Point& other : points) {
      if (compatible(point, other) && eligible(other) && (best == nullptr || key(other) < key(*best))) best = &other;
    }
    return best;
  }

  const Point* lowestCloseCore(const Point& point) const {
    const Point* best = &point;
    for (const Point& other : points) {
      if (core(other) && close(point, other) && other.z < best->z) best = &other;
    }
    return best == &point ? nullptr : best;
  }

  /// Makes `root` the parent of every core that a chain of compatible cores joins to it.
  void gather(const Point& root) const {
    for (std::vector pending{&root}; !pending.empty();) {
      const Point& member = *pending.back();
      pending.pop_back();
      for (Point& other : points) {
        if (&other == &root || other.parent != nullptr || !core(other) || !compatible(member, other)) continue;
        other.parent = &root;
        pending.push_back(&other);
      }
    }
  }

  void findParent(Point& point) const {
    if (method == "density") {
      point.parent = nearest(point, [&](const Point& other) {
        return other.density > point.density || (other.density == point.density && other.z < point.z);
      });
    } else if (!core(point)) {
      point.parent = nearest(point, [&](const Point& other) { return core(other); });
    } else if (method == "dbscan") {
      point.parent = lowestCloseCore(point);
    } else if (point.parent == nullptr) {
      gather(point);
    }
  }

  /// Gives each point its vertex, and returns the number of those.
  std::int32_t run() const {
    const bool byDistance = method == "dbscan";
    for (Point& point : points) {
      if (point.variance > maxError * maxError) continue;
      point.density = static_cast<unsigned>(std::ranges::count_if(
          points, [&](const Point& other) { return byDistance ? close(point, other) : compatible(point, other); }));
    }
    for (Point& point : points) findParent(point);
    std::int32_t count = 0;
    for (Point& point : points) {
      if (point.parent == nullptr && core(point)) point.vertex = count++;
    }
    for (Point& point : points) {
      const Point* root = &point;
      while (root->parent != nullptr) root = root->parent;
      point.vertex = root->vertex;
    }
    return count;
  }
};

Members membersOf(Points& points, std::size_t vertex) {
  Members members;
  for (Point& point : points) {
    if (std::cmp_equal(point.vertex, vertex)) members.push_back(&point);
  }
  return members;
}

struct Mean {
  float weight = 0;
  float moment = 0;

  void add(float z, float variance) {
    weight += 1 / variance;
    moment += z * (1 / variance);
  }
  float value() const { return moment / weight; }
};

Vertex fit(const Members& members, float outlierChi2) {
  Mean mean;
  for (const Point* point : members) mean.add(point->z, point->variance);
  Vertex vertex{mean.value(), mean.weight, 0, -1, 0};
  for (Point* point : members) {
    const float chi2 = (vertex.z - point->z) * ((vertex.z - point->z) / point->variance);
    if (chi2 > outlierChi2) {
      point->vertex = VertexTrack::kOutlier;
      continue;
    }
    vertex.chi2 += chi2;
    vertex.sumPt2 += point->pt2;
    ++vertex.ndof;
  }
  // Tracks that agree exactly would make the weight infinite.
  if (vertex.ndof > 0 && vertex.chi2 > 0) vertex.weight *= vertex.ndof / vertex.chi2;
  return vertex;
}

/// The members that leave for a new vertex; none if there is no split.
Members splitOff(const Vertex& vertex, const Members& members, const Parameters& given) {
  if (vertex.ndof < given.get("splitMinNdof", 4) || vertex.chi2 < given.get("splitMinChi2PerNdof", 9.F) * vertex.ndof) {
    return {};
  }
  std::vector<int> groups;
  for (const Point* point : members) groups.push_back(point->z - vertex.z < 0 ? 0 : 1);
  std::array<Mean, 2> means;
  bool moved = true;
  for (int round = 0; moved && round < given.get("splitMaxRounds", 20); ++round) {
    means = {};
    for (std::size_t i = 0; i < members.size(); ++i)
      means[groups[i]].add(members[i]->z - vertex.z, members[i]->variance);
    moved = false;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const float offset = members[i]->z - vertex.z;
      const int group = std::abs(offset - means[0].value()) < std::abs(offset - means[1].value()) ? 0 : 1;
      if (std::exchange(groups[i], group) != group) moved = true;
    }
  }
  if (means[0].weight == 0 || means[1].weight == 0) return {};
  const float gap = means[0].value() - means[1].value();
  if (gap * gap / (1 / means[0].weight + 1 / means[1].weight) < given.get("splitMinSeparation", 4.F)) return {};
  Members leaving;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (groups[i] == 1) leaving.push_back(members[i]);
  }
  return leaving;
}

Points select(const TrackList& tracks, const Parameters& given) {
  const unsigned minHits = given.get("minHits", 4U);
  const float minPt = given.get("minPt", 0.5F);
  Points points;
  for (std::uint32_t i = 0; i < tracks.size(); ++i) {
    const TrackFit& fit = tracks[i].fit;
    if (tracks[i].quality != Quality::Loose || tracks[i].size < minHits || fit.pt() < minPt) continue;
    points.push_back({i, fit.zip, fit.zipVariance, fit.pt() * fit.pt()});
  }
  return points;
}

}  // namespace

void expectVertices(const TrackList& tracks, const Parameters& parameters, Outcome& outcome) {
  Points points = select(tracks, parameters);
  const std::size_t clusters = Clusterer{parameters, points}.run();
  std::vector<Vertex>& vertices = outcome.vertices;
  for (std::size_t v = 0; v < clusters; ++v) {
    vertices.push_back(fit(membersOf(points, v), parameters.get("firstOutlierChi2", 50.F)));
  }
  for (std::size_t v = 0; v < clusters; ++v) {
    const Members leaving = splitOff(vertices[v], membersOf(points, v), parameters);
    for (Point* point : leaving) point->vertex = static_cast<std::int32_t>(vertices.size());
    if (!leaving.empty()) vertices.push_back(vertices[v]);
  }
  for (std::size_t v = 0; v < vertices.size(); ++v) {
    const float firstZ = vertices[v].z;
    vertices[v] = fit(membersOf(points, v), parameters.get("secondOutlierChi2", 5000.F));
    if (vertices[v].ndof < 0) vertices[v].z = firstZ;
  }
  outcome.bySumPt2.resize(vertices.size());
  std::iota(outcome.bySumPt2.begin(), outcome.bySumPt2.end(), 0U);
  std::ranges::stable_sort(outcome.bySumPt2, {}, [&](std::uint32_t v) { return vertices[v].sumPt2; });
  for (const Point& point : points) outcome.vertexTracks.push_back({point.track, point.vertex});
}

}  // namespace hitstream::test
