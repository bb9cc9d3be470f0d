// From tracks to vertices.

#include <algorithm>
#include <cmath>

#include "plugins/support/Backends.h"
#include "plugins/support/Oracles.h"
#include "plugins/support/Toy.h"

namespace hitstream::test {
namespace {
using namespace pixel;
using VertexNumbers = std::vector<int>;

Track trackAt(double z, double error, double signedPt = 1) {
  Track track{.size = 4, .quality = Quality::Loose, .fitted = true};
  track.fit.zip = static_cast<float>(z);
  track.fit.zipVariance = static_cast<float>(error * error);
  track.fit.signedPt = static_cast<float>(signedPt);
  return track;
}

TrackList tracksAt(std::initializer_list<double> places, double error) {
  TrackList tracks;
  for (const double z : places) tracks.push_back(trackAt(z, error));
  return tracks;
}

/// The vertices must also be those of the oracle.
Results findVertices(Backend backend, const std::vector<TrackList>& events, const Parameters& parameters = {}) {
  static const Detector kDetector = toyDetector();
  Results results = reconstruct({.backend = backend, .batchSize = 2}, kDetector, events, {.vertices = parameters});
  for (std::size_t i = 0; i < events.size(); ++i) {
    INFO("event " << i + 1);
    Outcome expected;
    expectVertices(events[i], parameters, expected);
    CHECK(difference(results.events[i], expected) == "");
    CHECK(allFinite(results.events[i]));
  }
  return results;
}

VertexNumbers verticesOfTracks(const Outcome& outcome) {
  VertexNumbers numbers;
  for (const VertexTrack& entry : outcome.vertexTracks) numbers.push_back(entry.vertex);
  return numbers;
}

/// `grid`, if not 0, rounds each z to a multiple of it, which makes ties.
TrackList randomTracks(Random& random, unsigned vertices, double spread, double grid) {
  TrackList tracks;
  for (unsigned vertex = 0; vertex < vertices; ++vertex) {
    const double centre = random.gaussian(spread);
    for (auto count = static_cast<unsigned>(1 + random.exponential(15)); count > 0; --count) {
      const double error = 0.002 + random.exponential(0.006);
      const double z = centre + random.gaussian(random.chance(0.1) ? 6 * error : error);
      const double pt = 0.3 + random.exponential(1);
      Track track = trackAt(grid == 0 ? z : z - std::remainder(z, grid), error, pt * random.sign());
      track.size = 3 + below(random, 4);
      if (random.chance(0.2)) track.quality = static_cast<Quality>(below(random, 2));
      tracks.push_back(track);
    }
  }
  shuffle(tracks, random);
  return tracks;
}

}  // namespace

BACKEND_TEST("a known vertex is found and fitted") {
  const TrackList tracks{trackAt(1.995, 0.005, 1), trackAt(-5, 0.005), trackAt(2, 0.005, -2),
                         trackAt(2.005, 0.005, 3), trackAt(-3, 0.005), trackAt(-3.002, 0.005),
                         trackAt(-2.998, 0.005),   trackAt(7, 0.005),  trackAt(7.001, 0.005)};
  const Outcome found = findVertices(backend, {tracks}).events[0];
  CHECK(verticesOfTracks(found) == VertexNumbers{0, -1, 0, 0, 1, 1, 1, -1, -1});
  REQUIRE(found.vertices.size() == 2);
  const Vertex& vertex = found.vertices[0];
  CHECK(vertex.z == Approx(2).epsilon(1e-6));
  CHECK(vertex.chi2 == Approx(2).epsilon(1e-3));
  CHECK(vertex.ndof == 2);
  CHECK(vertex.weight == Approx(3 / (0.005 * 0.005)).epsilon(1e-3));
  CHECK(vertex.sumPt2 == 14);
  CHECK(found.bySumPt2 == std::vector<std::uint32_t>{1, 0});
}

BACKEND_TEST("only loose tracks of four hits and 0.5 GeV make vertices") {
  TrackList tracks = tracksAt({0, 0.001, 0.002, 0.003, 0.004, 0.005, 0.006}, 0.005);
  tracks[0].quality = Quality::Bad;
  tracks[1].quality = Quality::Duplicate;
  tracks[2].size = 3;
  tracks[3].fit.signedPt = 0.499F;
  tracks[4].fit.signedPt = -0.5F;
  const auto found = findVertices(backend, {tracks, {}, tracksAt({0, 0.001, 0.002}, 0.011)}).events;
  CHECK(verticesOfTracks(found[0]) == VertexNumbers{0, 0, 0});
  CHECK(found[0].vertexTracks.at(0).track == 4);
  CHECK(found[1].vertices.empty());
  CHECK(verticesOfTracks(found[2]) == VertexNumbers{-1, -1, -1});
}

BACKEND_TEST("a vertex of two groups is split") {
  // The track in the middle is compatible with all, so that they start as one cluster.
  TrackList tracks = tracksAt({-0.0121, -0.012, -0.0119, 0.0119, 0.012, 0.0121}, 0.003);
  tracks.push_back(trackAt(0.001, 0.009));
  const Outcome found = findVertices(backend, {tracks}).events[0];
  CHECK(verticesOfTracks(found) == VertexNumbers{0, 0, 0, 1, 1, 1, 1});
  REQUIRE(found.vertices.size() == 2);
  CHECK(found.vertices[0].z == Approx(-0.012));
  CHECK(found.vertices[1].z == Approx((27 * 0.012 + 0.001) / 28));
  CHECK(findVertices(backend, {tracks}, {{"splitMinNdof", 7}}).events[0].vertices.size() == 1);
}

BACKEND_TEST("a vertex whose tracks are all outliers keeps its first z") {
  // Four tracks 13 or more errors from their mean, joined by wide cuts.
  const Outcome found =
      findVertices(backend, {tracksAt({0.97, 0.98, 1.02, 1.03}, 0.0015)}, {{"maxChi2", 1e4}}).events[0];
  CHECK(verticesOfTracks(found) == VertexNumbers(4, VertexTrack::kOutlier));
  REQUIRE(found.vertices.size() == 1);
  CHECK(found.vertices[0].z == Approx(1));
  CHECK(found.vertices[0].ndof == -1);
}

BACKEND_TEST("a vertex of thousands of tracks is kept and split") {
  Random random(6, 0);
  TrackList tracks;
  for (int i = 0; i < 2000; ++i)
    tracks.push_back(trackAt((i % 2 == 0 ? 0.012 : -0.012) + random.gaussian(0.001), 0.003));
  tracks.push_back(trackAt(0.001, 0.009));
  const Results results = findVertices(backend, {tracks, TrackList(700, trackAt(1, 0.005))});
  REQUIRE(results.events[0].vertices.size() == 2);
  CHECK(results.events[0].vertices[0].ndof == 999);
  CHECK(results.events[0].vertices[1].ndof == 1000);
  CHECK(results.redone > 0);
}

BACKEND_TEST("random tracks give the oracle's vertices with each method") {
  Random random(7, 0);
  const std::vector<TrackList> events{randomTracks(random, 3, 4, 0),          randomTracks(random, 50, 4, 0),
                                      randomTracks(random, 60, 0.4, 0),       randomTracks(random, 60, 0.4, 1. / 128),
                                      randomTracks(random, 40, 1, 1. / 1024), randomTracks(random, 100, 30, 0)};
  const std::vector<Parameters> variants{
      {},
      {{"minHits", 3}, {"minPt", 0.9}},
      {{"minNeighbours", 5}, {"maxError", 0.02}},
      {{"maxDistance", 0.3}, {"maxChi2", 100.0}},
      {{"firstOutlierChi2", 12.0}, {"secondOutlierChi2", 3.0}},
      {{"splitMinNdof", 1}, {"splitMinChi2PerNdof", 1.0}, {"splitMinSeparation", 9.0}},
      {{"splitMinChi2PerNdof", 1.0}, {"splitMaxRounds", 1}}};
  std::vector<Outcome> previous;
  for (const char* method : {"density", "dbscan", "iterative"}) {
    for (std::size_t i = 0; i < variants.size(); ++i) {
      INFO(method << ", variant " << i);
      Parameters parameters = variants[i];
      parameters.set("method", std::string(method));
      const std::vector<Outcome> found = findVertices(backend, events, parameters).events;
      CHECK(found[1].vertices.size() > 10);
      CHECK(difference(found, std::exchange(previous, found)) != "");
    }
  }
}

}  // namespace hitstream::test
