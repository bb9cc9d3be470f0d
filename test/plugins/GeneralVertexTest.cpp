// GeneralVertexFinder, on tracks that are made up. test_general_vertices.py holds it against generated events.

#include <algorithm>
#include <array>
#include <cmath>

#include "plugins/support/Backends.h"
#include "plugins/support/Targets.h"
#include "plugins/support/Toy.h"

namespace hitstream::test {
namespace {
using namespace pixel;

struct Kind {
  float pt = 1;
  unsigned hits = 4;
  /// Of z and tip in cm, and of 1 / pT.
  float error = 0.005F;
  float curvatureError = 0.01F;
  float tip = 0;
};

Track trackOf(const Kind& kind, double z) {
  Track track{.size = kind.hits, .quality = Quality::Loose, .fitted = true};
  track.fit.zip = static_cast<float>(z);
  track.fit.zipVariance = track.fit.tipVariance = kind.error * kind.error;
  track.fit.invPtVariance = kind.curvatureError * kind.curvatureError;
  track.fit.tipInvPt = 0.8F * kind.error * kind.curvatureError;
  track.fit.tip = kind.tip;
  track.fit.signedPt = kind.pt;
  track.fit.chi2 = 1;
  return track;
}

TrackList at(double z, unsigned count, const Kind& kind = {}) { return {count, trackOf(kind, z)}; }

TrackList operator+(TrackList first, const TrackList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// A collision whose tracks miss it by `misjudged` times their errors. One in twenty is from a decay.
TrackList collisionAt(double z, unsigned count, double misjudged, Random& random) {
  TrackList tracks;
  for (; count > 0; --count) {
    const double error = 0.003 + random.exponential(0.01);
    const double miss = misjudged * error + (random.chance(0.05) ? random.exponential(0.05) : 0);
    const Kind kind{.error = static_cast<float>(error), .tip = static_cast<float>(random.gaussian(miss))};
    tracks.push_back(trackOf(kind, z + random.gaussian(miss)));
  }
  return tracks;
}

TrackList crowdOf(unsigned collisions, Random& random) {
  TrackList crowd;
  for (; collisions > 0; --collisions) {
    const double z = random.gaussian(4);
    crowd = crowd + collisionAt(z, 2 + below(random, 30), 1, random);
  }
  return crowd;
}

std::vector<Outcome> findGeneralVertices(Backend backend, const std::vector<TrackList>& events) {
  const Execution batched{backend, 2, 2, 2, LaunchMode::Graph, {.poison = true}};
  return reconstruct(batched, toyDetector(), events, {.vertexFinder = "GeneralVertexFinder"}).events;
}

/// In whole mm.
std::vector<int> placesOf(const Outcome& outcome) {
  std::vector<int> places(outcome.vertices.size());
  std::ranges::transform(outcome.vertices, places.begin(), [](const Vertex& v) { return std::lround(10 * v.z); });
  return places;
}

}  // namespace

BACKEND_TEST("soft triplets make vertices along any beam, but lone tracks, decays and loopers do not") {
  TrackList looper = at(-6, 2, {.pt = 0.3F});
  looper[0].fit.phi = 1;
  looper[0].fit.eta = 0.1F;
  looper[1].fit.phi = 1 - static_cast<float>(math::kPi);
  looper[1].fit.eta = -0.1F;
  looper[1].fit.signedPt = -0.3F;
  const Kind soft{.pt = 0.2F, .hits = 3, .error = 0.03F};
  const std::vector<Outcome> found =
      findGeneralVertices(backend, {at(1, 3, soft) + at(30, 3, soft) + at(31, 3, soft) + at(-80, 2),
                                    at(1, 40) + at(3, 1) + at(0.9, 3, {.tip = 0.1F}) + looper,
                                    looper + at(-6, 4),
                                    {},
                                    at(0, 1, {.error = 0})});
  CHECK(placesOf(found[0]) == std::vector{-800, 10, 300, 310});
  REQUIRE(placesOf(found[1]) == std::vector{10});
  CHECK(found[1].vertices[0].ndof == 42);
  CHECK(placesOf(found[2]) == std::vector{-60});
  CHECK(found[3].vertices.empty());
  CHECK(found[4].vertices.empty());
}

BACKEND_TEST("vertices are ranked by the pT that their tracks surely have") {
  const Kind fieldless{.curvatureError = 20};
  const TrackList soft = at(-3, 30);
  const std::vector<Outcome> found =
      findGeneralVertices(backend, {at(2, 12, {.pt = 50}) + at(-3, 3) + at(-3, 1, {.pt = 5000}),
                                    at(2, 2) + at(2, 1, {.pt = 40, .hits = 3, .curvatureError = 0.025F}) + soft,
                                    at(2, 10, {.pt = 3}) + soft + at(-3.05, 1, {.pt = 200, .hits = 3, .tip = 0.2F}),
                                    at(2, 10, {.pt = 3}) + soft + at(-3, 1, {.pt = 200, .curvatureError = 0.2F}),
                                    at(2, 30, fieldless) + at(-3, 8, fieldless)});
  for (const Outcome& outcome : found) {
    REQUIRE(placesOf(outcome) == std::vector{-30, 20});
    CHECK(outcome.bySumPt2 == std::vector<std::uint32_t>{0, 1});
    CHECK(outcome.vertices[1].sumPt2 > outcome.vertices[0].sumPt2);
  }
  CHECK(found[3].vertices[1].sumPt2 == Approx(90).epsilon(0.01));
}

BACKEND_TEST("a stiff triplet leads unless the event is so full that chance explains it") {
  const TrackList both = at(2, 20, {.pt = 4}) + at(-3, 5) + at(-3, 1, {.pt = 100, .hits = 3});
  const std::vector<Outcome> found =
      findGeneralVertices(backend, {both + at(9, 500, {.pt = 0.2F}), both + at(9, 4000, {.pt = 0.2F})});
  CHECK(placesOf(found[0]).at(found[0].bySumPt2.back()) == -30);
  CHECK(placesOf(found[1]).at(found[1].bySumPt2.back()) == 20);
}

BACKEND_TEST("the errors of vertices are right, also if those of the tracks are too small") {
  const double misjudged = GENERATE(1., 1.6);
  Random random(2, 1);
  std::vector<TrackList> events(8);
  for (TrackList& tracks : events) {
    for (int z = -25; z < 25; ++z) tracks = tracks + collisionAt(0.4 * z, 8 + below(random, 30), misjudged, random);
  }
  std::vector<double> pulls;
  for (const Outcome& outcome : findGeneralVertices(backend, events)) {
    for (const Vertex& vertex : outcome.vertices) {
      pulls.push_back(std::abs(std::remainder(vertex.z, 0.4)) * std::sqrt(vertex.weight));
    }
  }
  REQUIRE(pulls.size() == Approx(400).margin(8));
  std::ranges::sort(pulls);
  CHECK(pulls[pulls.size() * 683 / 1000] == Approx(1).margin(0.2));
}

BACKEND_TEST("a collision of 5000 tracks stays one, and the order of tracks does not matter") {
  Random random(3, 1);
  const TrackList crowd = crowdOf(200, random);
  std::vector events{crowd, crowd, collisionAt(1, 5000, 1.1, random)};
  shuffle(events[1], random);
  std::vector<Outcome> found = findGeneralVertices(backend, events);
  CHECK(found[0].vertices.size() > 120);
  CHECK(found[0].vertices.size() <= 200);
  for (Outcome& outcome : found) outcome.vertexTracks.clear();
  CHECK(difference(found[0], found[1]) == "");
  CHECK(placesOf(found[2]) == std::vector{10});
}

BACKEND_TEST("fits with wild numbers leave the vertices finite, and the same with every SIMD target") {
  constexpr std::array kWild{NAN, INFINITY, -INFINITY, 0.F, -1.F, 1e30F, 1e-40F};
  constexpr std::array kMembers{&TrackFit::tip,  &TrackFit::signedPt,    &TrackFit::cotTheta,    &TrackFit::zip,
                                &TrackFit::chi2, &TrackFit::tipVariance, &TrackFit::zipVariance, &TrackFit::tipInvPt};
  Random random(4, 1);
  std::vector events{crowdOf(60, random), crowdOf(3, random)};
  for (TrackList& tracks : events) {
    for (Track& track : tracks) {
      const float wild = kWild[below(random, kWild.size())];
      if (random.chance(0.1)) track.fit.*kMembers[below(random, kMembers.size())] = wild;
    }
  }
  const std::vector<Outcome> found = findGeneralVertices(backend, events);
  CHECK(found[0].vertices.size() > 45);
  CHECK(std::ranges::all_of(found[0].vertices,
                            [](const Vertex& v) { return std::isfinite(v.z + v.weight + v.chi2 + v.sumPt2); }));
  checkEveryTarget(toyDetector(), events, {.vertexFinder = "GeneralVertexFinder"}, found);
}

}  // namespace hitstream::test
