// From hits to ntuplets and their qualities.

#include <algorithm>
#include <cmath>

#include "plugins/support/Backends.h"
#include "plugins/support/HitEvents.h"
#include "plugins/support/Oracles.h"
#include "plugins/support/Targets.h"
#include "plugins/support/Toy.h"

namespace hitstream::test {
namespace {
using namespace pixel;
using Numbers = std::vector<unsigned>;

struct Search {
  Results results;
  Workload workload;

  std::size_t count(unsigned hits) const {
    std::size_t total = 0;
    for (const Outcome& event : results.events) total += std::ranges::count(event.tracks, hits, &Track::size);
    return total;
  }
};

/// The tracks, and the vertices that follow from them, must also be those of the oracles.
Search search(Backend backend, const std::vector<HitList>& events, const Parameters& parameters = {}) {
  Search done{reconstruct({.backend = backend, .batchSize = 2}, shiftedDetector(), events, {.tracks = parameters}), {}};
  for (std::size_t i = 0; i < events.size(); ++i) {
    INFO("event " << i + 1);
    const Outcome& found = done.results.events[i];
    Outcome expected{.tracks = expectedTracks(shiftedDetector(), events[i], found.tracks, parameters, done.workload)};
    expectVertices(expected.tracks, {}, expected);
    CHECK(difference(found, expected) == "");
    CHECK(allFinite(found));
  }
  return done;
}

/// For each ntuplet, its hits and then its quality.
std::vector<Numbers> listOf(const Outcome& outcome) {
  std::vector<Numbers> list;
  for (const Track& track : outcome.tracks) {
    list.emplace_back(track.hits.begin(), track.hits.begin() + track.size)
        .push_back(static_cast<unsigned>(track.quality));
  }
  return list;
}

constexpr unsigned kDuplicate = 1;
constexpr unsigned kLoose = 2;

}  // namespace

BACKEND_TEST("a clean barrel track gives itself and one duplicate") {
  // It is so straight that the fishbone removes the doublets that jump a layer.
  const HitList hits = hitsOf({20, 0.7, 0.4});
  const auto without = [&](std::ptrdiff_t lost) {
    HitList rest = hits;
    rest.erase(rest.begin() + lost);
    return rest;
  };
  const auto found = search(backend, {hits, without(0), without(1), without(2), without(3)}).results.events;
  CHECK(listOf(found[0]) == std::vector<Numbers>{{0, 1, 2, 3, kLoose}, {1, 2, 3, kDuplicate}});
  CHECK_FALSE(found[0].tracks.at(1).fitted);
  for (std::size_t i = 1; i < found.size(); ++i) CHECK(listOf(found[i]) == std::vector<Numbers>{{0, 1, 2, kLoose}});

  const auto quadruplets = search(backend, {hits, without(3)}, {{"minHits", 4}}).results.events;
  CHECK(listOf(quadruplets[0]) == std::vector<Numbers>{{0, 1, 2, 3, kLoose}});
  CHECK(quadruplets[1].tracks.empty());
}

BACKEND_TEST("the fishbone keeps the nearer of two overlapping hits") {
  HitList hits = hitsOf({20, 0.7, 0.4});
  hits.insert(hits.begin() + 1, overlapOf(hits[0], 0));
  hits[1].shape.module = hits[0].shape.module + 1;
  CHECK(listOf(search(backend, {hits}).results.events[0]) ==
        std::vector<Numbers>{{1, 2, 3, 4, kLoose}, {2, 3, 4, kDuplicate}});
}

BACKEND_TEST("random events give the oracle's tracks") {
  for (const std::uint64_t seed : {10, 20, 30}) {
    const Search done = search(backend, mixedEvents(seed));
    for (const unsigned hits : {3, 4, 5}) CHECK(done.count(hits) > 0);
    CHECK(done.workload.killedEarly > 0);
    CHECK(done.workload.acrossSeam > 0);
    CHECK(done.workload.shorter > 0);
    CHECK(done.workload.sharingDoublet > 0);
    CHECK(done.workload.sharingHit > 0);
  }
}

BACKEND_TEST("each parameter of the track finder acts as in the oracle") {
  const std::vector<Parameters> variants{{{"minHits", 4}},
                                         {{"minHits", 5}},
                                         {{"jumps", false}},
                                         {{"forwardJumps", false}},
                                         {{"clusterSizeCuts", false}},
                                         {{"idealConditions", false}},
                                         {{"z0Cut", false}},
                                         {{"ptCut", false}},
                                         {{"clusterSizeCuts", false}, {"z0Cut", false}, {"ptCut", false}},
                                         {{"maxZ0", 5.0}, {"doubletMinPt", 0.9}},
                                         {{"minMomentum", 0.3}, {"barrelTheta", 0.004}, {"forwardTheta", 0.001}},
                                         {{"maxCurvature", 0.01}, {"layer1MaxDistance", 0.4}, {"maxDistance", 0.05}},
                                         {{"earlyFishbone", false}},
                                         {{"earlyFishbone", false}, {"lateFishbone", true}},
                                         {{"earlyFishbone", false}, {"lateFishbone", true}, {"gapTest", true}},
                                         {{"fishboneCos2", 0.999}},
                                         {{"gapTest", true}},
                                         {{"fitHits", 5}},
                                         {{"fit", std::string("riemann")}, {"chi2Scale", 45.0}},
                                         {{"fit", std::string("riemann")}, {"fitHits", 5}}};
  const std::vector<HitList> events = mixedEvents(40);
  const Search usual = search(backend, events);
  for (std::size_t i = 0; i < variants.size(); ++i) {
    INFO("variant " << i << ", with " << variants[i].names().front());
    const Search done = search(backend, events, variants[i]);
    CHECK(difference(done.results.events, usual.results.events) != "");
    CHECK((done.workload.killedLate > 0) == variants[i].contains("lateFishbone"));
  }
  search(backend, events, {{"lateFishbone", true}});
}

BACKEND_TEST("the cheap bounds of the search lose nothing at the ends of their ranges") {
  const HitList usual = eventOf(80, {{60, kEverywhere}, {20, {math::kPi, 0.05, 0, 2.6, 0.05, 0.3}}});
  std::vector<HitList> events(4, usual);
  // Far along the beam, larger than the detector, and with clusters too long for half precision.
  for (std::size_t i = 0; i < usual.size(); ++i) {
    const auto [x, y, z, r] = usual[i].position;
    events[1][i].position = hitPosition(x, y, z + 88);
    events[2][i].position = hitPosition(1.3F * x, 1.3F * y, 3 * z);
    events[3][i].shape.sizeY = static_cast<std::int16_t>(2020 + std::abs(usual[i].shape.sizeY));
  }
  const std::vector<Parameters> variants{{{"maxZ0", 0.1}},
                                         {{"maxZ0", 100.0}},
                                         {{"maxZ0", 100.0}, {"clusterSizeCuts", false}},
                                         {{"z0Cut", false}},
                                         {{"doubletMinPt", 0.001}},
                                         {{"doubletMinPt", 100.0}},
                                         {{"barrelTheta", 0.0}},
                                         {{"minMomentum", 0.01}, {"barrelTheta", 1.0}, {"forwardTheta", 1.0}}};
  std::vector<std::size_t> tracks(events.size());
  for (std::size_t i = 0; i < variants.size(); ++i) {
    INFO("variant " << i);
    const std::vector<Outcome> found = search(backend, events, variants[i]).results.events;
    for (std::size_t k = 0; k < found.size(); ++k) tracks[k] += found[k].tracks.size();
    if (backend == Backend::Cpu) checkEveryTarget(shiftedDetector(), events, {.tracks = variants[i]}, found);
  }
  CHECK(std::ranges::min(tracks) > 0);
}

BACKEND_TEST("a search with far too many connections gives up") {
  // These make 10^10 connections, which would take minutes.
  const HitList track = hitsOf({20, 0.7, 0.4});
  HitList tangle(25, track[0]);
  for (const unsigned layer : {1, 2}) tangle.insert(tangle.end(), 20'000, track[layer]);
  const std::vector<HitList> events{tangle, track};
  const Results results = reconstruct({backend}, shiftedDetector(), events, {.tracks = {{"maxConnections", 10'000}}});
  CHECK(results.events[0].refused);
  CHECK(results.events[1].tracks.size() == 2);
}

BACKEND_TEST("dense jets give the oracle's tracks") {
  const std::vector<HitList> events{eventOf(50, {{45, {1, 0.02, 0.2, 0.1, 0.1, 2}}}),
                                    eventOf(51, {{45, {math::kPi, 0.02, -2, 0.2, 0.1, 2}}}),
                                    eventOf(52, {{140, {math::kPi, 0.025, 0, 0.8, 0.5, 2}}})};
  for (const HitList& event : events) {
    CHECK(search(backend, {event}).workload.widestJunction > (&event == &events.back() ? 128 : 32));
  }
  search(backend, {events[0], events[1]}, {{"earlyFishbone", false}, {"lateFishbone", true}});
  search(backend, {events[0], events[1]}, {{"minHits", 4}, {"z0Cut", false}});
}

BACKEND_TEST("an event with more ntuplets than room is redone in full") {
  const HitList quiet = eventOf(60, {{20, kEverywhere}});
  const HitList tangle = eventOf(61, {{20, {2, 0.001, 0.5, 0.001, 0, 20}}});
  const Search done = search(backend, {quiet, tangle, tangle, quiet, quiet}, {{"earlyFishbone", false}});
  CHECK(done.results.redone >= 2);
  CHECK(done.results.events[1].tracks.size() > 32'768);
}

BACKEND_TEST("the finder learns that its guess at the room is too low") {
  const HitList tangle = eventOf(62, {{9, {2, 0.001, 0.5, 0.001, 0, 20}}});
  const std::vector<HitList> events(12, tangle);
  const Results results = reconstruct({backend}, shiftedDetector(), events, {.tracks = {{"earlyFishbone", false}}});
  CAPTURE(results.events[0].tracks.size());
  CHECK(results.redone > 0);
  CHECK(results.redone < events.size() / 2);
  CHECK(difference(results.events.back(), results.events.front()) == "");
}

TEST_CASE("an event with more hits than a hit number can tell apart is refused") {
  const HitList track = hitsOf({20, 0.7, 0.4});
  const std::vector<HitList> events{HitList(kMaxHits + 1, track[0]), HitList(kMaxHits, track[0]), track};
  const Results results = reconstruct({}, shiftedDetector(), events);
  CHECK(results.events[0].refused);
  CHECK_FALSE(results.events[1].refused);
  CHECK(results.events[2].tracks.size() == 2);
}

TEST_CASE("the finder rejects hits with another number of layers") {
  HitList hits = hitsOf({20, 0.7, 0.4});
  hits.back().layer = kLayers;
  CHECK_THROWS_WITH(reconstruct({}, shiftedDetector(), std::vector<HitList>{hits}), says("12 starts of layers"));
}

BACKEND_TEST("six-hit ntuplets are fitted and cleaned like five-hit ones") {
  const HitList hits = hitsOf({3, -1, 2.1});
  REQUIRE(hits.size() == 6);
  const Outcome found = search(backend, {hits}).results.events[0];
  CHECK(listOf(found).at(0) == Numbers{0, 1, 2, 3, 4, 5, kLoose});
  CHECK(found.tracks[0].fit.signedPt == Approx(3).epsilon(1e-3));
  CHECK(std::ranges::count(found.tracks, Quality::Loose, &Track::quality) == 1);

  const HitList jets = eventOf(70, {{12, {0, 0.03, 1.48, 0.04, 0.1, 1}}, {12, {3, 0.03, -1.48, 0.04, 0.1, 1}}});
  CHECK(search(backend, {jets}).count(6) > 5);
  CHECK(search(backend, {jets}, {{"earlyFishbone", false}, {"fitHits", 5}}).count(6) > 5);
}

BACKEND_TEST("collinear and coincident hits give finite results") {
  std::vector<HitList> events(5);
  for (const double phi : {0.0, 0.3, 1.0, math::kPi / 4, math::kPi / 2, 2.0, math::kPi, -2.5}) {
    for (const Hit& hit : hitsOf({1e4, phi, 0})) {
      const double r = hit.position.r;
      events[0].push_back(toyHit(hit.layer, r * std::cos(phi), r * std::sin(phi), 0));
    }
  }
  // Each hit three times over makes ties in every cleaning.
  for (const Particle& particle : {Particle{1, 1, 0}, {-1, 2, 3.4}, {2, -1, 1.9, 0, 9}}) {
    for (const Hit& hit : hitsOf(particle)) events[1].insert(events[1].end(), 3, hit);
  }
  for (unsigned layer = 0; layer < kLayers; ++layer) {
    events[2].insert(events[2].end(), 3, toyHit(layer, 3, 4, 16));
    events[3].insert(events[3].end(), 3, toyHit(layer, 0, 0, 0));
    events[4].push_back(toyHit(layer, 5 * std::cos(0.001 * layer), 5 * std::sin(0.001 * layer), 4.0 * layer));
  }
  for (HitList& event : events) event = byModule(event);
  CHECK(search(backend, events).count(5) > 0);
  const Parameters open{{"z0Cut", false}, {"ptCut", false}, {"barrelTheta", 1.0}, {"layer1MaxDistance", 10.0}};
  for (const char* method : {"brokenLine", "riemann"}) {
    Parameters parameters = open;
    parameters.set("fit", std::string(method));
    search(backend, events, parameters);
  }
}

}  // namespace hitstream::test
