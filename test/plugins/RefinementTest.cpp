// TrackSelector and MixtureVertexFinder. test_best_physics.py holds them against the truth of generated events.

#include <algorithm>
#include <cmath>

#include "hitstream/generator/EventGenerator.h"
#include "hitstream/generator/NominalDetector.h"
#include "plugins/support/Backends.h"
#include "plugins/support/Toy.h"

namespace hitstream::test {
namespace {
using namespace pixel;
using Numbers = std::vector<int>;

Settings refined(const Parameters& selection = {}) {
  return {.selection = selection, .vertexFinder = "MixtureVertexFinder"};
}

/// The number of hits of each loose track, for each event.
std::vector<Numbers> looseTracks(Backend backend, const std::vector<HitList>& events,
                                 const Parameters& selection = {}) {
  Settings settings = refined(selection);
  settings.tracks = {{"clusterSizeCuts", false}};
  std::vector<Numbers> result;
  for (const Outcome& outcome : reconstruct({.backend = backend}, toyDetector(), events, settings).events) {
    Numbers& sizes = result.emplace_back();
    for (const Track& track : outcome.tracks) {
      if (track.quality == Quality::Loose) sizes.push_back(static_cast<int>(track.size));
    }
  }
  return result;
}

/// The first hits of a particle of 1 GeV whose path in the sensors is 1.9 pixels long.
HitList barrelHits(unsigned count, double tip, int lengthInPixels) {
  HitList hits = hitsOf({.signedPt = 1, .phi = 0.5, .cotTheta = 1, .tip = tip});
  hits.resize(count);
  for (Hit& hit : hits) hit.shape.sizeY = static_cast<std::int16_t>(8 * lengthInPixels);
  return hits;
}

Track trackAt(double z, double error, double tip = 0) {
  Track track{.size = 4, .quality = Quality::Loose, .fitted = true};
  track.fit.zip = static_cast<float>(z);
  track.fit.zipVariance = track.fit.tipVariance = static_cast<float>(error * error);
  track.fit.tip = static_cast<float>(tip);
  track.fit.signedPt = -2;
  return track;
}

/// Adds tracks with an error of 50 um, spread evenly over 50 um on each side of `z`.
void addVertex(TrackList& tracks, double z, int count, double tip = 0) {
  constexpr double kError = 0.005;
  for (int i = 0; i < count; ++i) tracks.push_back(trackAt(z + kError * (2. * i / (count - 1) - 1), kError, tip));
}

std::vector<Outcome> findVertices(Backend backend, const std::vector<TrackList>& events) {
  return reconstruct({.backend = backend, .batchSize = 2}, toyDetector(), events, refined()).events;
}

}  // namespace

BACKEND_TEST("the selector drops a triplet, but not a quadruplet, that is displaced or has wrong clusters") {
  const std::vector<HitList> events{barrelHits(3, 0, 2),    barrelHits(3, 0.12, 2), barrelHits(3, 0, 5), {},
                                    barrelHits(4, 0.12, 2), barrelHits(4, 0, 5),    barrelHits(3, 0, -5)};
  CHECK(looseTracks(backend, events) == std::vector<Numbers>{{3}, {}, {}, {}, {4}, {4}, {3}});
}

BACKEND_TEST("the selector counts only the missed layers that a track crosses") {
  // The last passes the end of the fourth layer and the rim of the first disk.
  HitList throughTheGap = hitsOf({.signedPt = 1, .phi = 0.5, .cotTheta = 1.8});
  throughTheGap.resize(3);
  const std::vector<HitList> events{barrelHits(3, 0, 2), barrelHits(4, 0, 2), throughTheGap};
  CHECK(looseTracks(backend, events, {{"missedLayerPenalty", 100}}) == std::vector<Numbers>{{}, {4}, {3}});
}

BACKEND_TEST("the selector takes the degrees of freedom from the fit") {
  HitList hits = hitsOf({.signedPt = 1, .phi = 0.5, .cotTheta = 2});
  hits.resize(5);
  hits[1].position.z += 0.05F;
  for (const std::int64_t fitHits : {4, 5}) {
    // Only chi2 counts.
    const auto longest = [&](double allowance) {
      Settings settings = refined({{"longerAllowance", allowance},
                                   {"chi2Penalty", 1},
                                   {"sharedHitPenalty", 0},
                                   {"quadrupletAllowance", 0},
                                   {"tripletAllowance", 0}});
      for (const std::string name : {"tip", "lowPt", "missedLayer", "shortCluster", "longCluster", "wideCluster"}) {
        settings.selection->set(name + "Penalty", std::int64_t{0});
      }
      settings.tracks = {{"clusterSizeCuts", false}, {"fitHits", fitHits}, {"barrelTheta", 0.1}, {"forwardTheta", 0.1}};
      const Results results = reconstruct({.backend = backend}, toyDetector(), std::vector<HitList>{hits}, settings);
      return std::ranges::max(results.events[0].tracks, {}, &Track::size);
    };
    const Track track = longest(100);
    REQUIRE(track.size == 5);
    const double penalty = std::log(1 + track.fit.chi2 * static_cast<double>(2 * fitHits - 5) / 4);
    CHECK(longest(1.01 * penalty).quality == Quality::Loose);
    CHECK(longest(0.99 * penalty).quality == Quality::Bad);
  }
}

BACKEND_TEST("of two tracks that share hits the selector keeps the better") {
  HitList hits = barrelHits(4, 0, 2);
  hits.push_back(hits.back());
  hits[3].shape.sizeY = 8 * 5;
  Settings settings = refined();
  settings.tracks = {{"clusterSizeCuts", false}};
  const Results results = reconstruct({.backend = backend}, toyDetector(), std::vector<HitList>{hits}, settings);
  const TrackList& tracks = results.events[0].tracks;
  CHECK(std::ranges::count(tracks, 4U, &Track::size) == 2);
  REQUIRE(std::ranges::count(tracks, Quality::Loose, &Track::quality) == 1);
  CHECK(std::ranges::find(tracks, Quality::Loose, &Track::quality)->hits[3] == 4);
}

BACKEND_TEST("the mixture tells close vertices apart, and makes none from stray or displaced tracks") {
  TrackList tracks{trackAt(3, 0.005)};
  addVertex(tracks, 1, 20);
  addVertex(tracks, 1.04, 10);
  addVertex(tracks, 0.9, 3, 0.1);
  addVertex(tracks, -30, 3);
  const std::vector<Outcome> outcomes = findVertices(backend, {tracks, {}, {trackAt(0, 0)}});
  CHECK(outcomes[1].vertices.empty());
  CHECK(outcomes[2].vertices.empty());

  const Outcome& found = outcomes[0];
  REQUIRE(found.vertices.size() == 3);
  CHECK(std::abs(found.vertices[0].z + 30) < 1e-3);
  CHECK(std::abs(found.vertices[1].z - 1) < 1e-3);
  CHECK(std::abs(found.vertices[2].z - 1.04) < 1e-3);
  CHECK(found.vertices[2].ndof == 9);
  CHECK(found.vertices[2].sumPt2 == 40);
  CHECK(found.bySumPt2 == std::vector<std::uint32_t>{0, 2, 1});
  CHECK(found.vertexTracks[0].vertex == VertexTrack::kNoise);
  CHECK(found.vertexTracks[1].vertex == 1);
}

BACKEND_TEST("the mixture does not depend on the order of the tracks") {
  Random random(1, 1);
  TrackList tracks;
  for (int vertex = 0; vertex < 100; ++vertex) {
    const double z = random.gaussian(4);
    for (unsigned count = 2 + below(random, 30); count > 0; --count) {
      const double error = 0.002 + random.exponential(0.01);
      tracks.push_back(trackAt(z + random.gaussian(error), error));
    }
  }
  std::vector events{tracks, tracks};
  shuffle(events[1], random);
  std::vector<Outcome> outcomes = findVertices(backend, events);
  CHECK(outcomes[0].vertices.size() > 75);
  CHECK(outcomes[0].vertices.size() <= 100);
  for (Outcome& outcome : outcomes) outcome.vertexTracks.clear();
  CHECK(difference(outcomes[0], outcomes[1]) == "");
}

BACKEND_TEST("refined events give the same bytes in batches, and in poisoned memory") {
  const generator::EventGenerator simulator(generator::buildDetector(generator::nominalDescription()));
  std::vector<RawBytes> events;
  for (const double pileup : {50., 0., backend == Backend::Cpu ? 10. : 200.}) {
    const std::uint64_t number = events.size() + 1;
    events.push_back(simulator.packer().pack(number, simulator.simulate(2, number, pileup).pixels));
  }
  const Results plain = reconstruct({.backend = backend}, simulator.conditions(), events, refined());
  const Execution batched{backend, 2, 2, 2, LaunchMode::Graph, {.poison = true}};
  CHECK(difference(reconstruct(batched, simulator.conditions(), events, refined()).events, plain.events) == "");
  CHECK(plain.events[0].vertices.size() > 15);
  CHECK(allFinite(plain.events[0]));
}

}  // namespace hitstream::test
