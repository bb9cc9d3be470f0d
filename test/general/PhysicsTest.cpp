// What the general finder makes of simulated hits.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "general/support/Bench.h"
#include "hitstream/generator/HitGenerator.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

struct Sample {
  pixel::Detector detector;
  unsigned events = 4;
  double pileup = 0;
  std::optional<generator::Gun> gun{};
  general::Wanted wanted = kEverything;
  /// Of the particles that should be found, in GeV.
  double leastPt = 0;
};

class Figures {
 public:
  explicit Figures(const Sample& sample) {
    const generator::HitGenerator generator(sample.detector);
    const general::Plan plan(sample.detector, sample.detector.beam, sample.wanted);
    for (unsigned number = 1; number <= sample.events; ++number) {
      const generator::Event event = generator.simulate(3, number, sample.pileup, sample.gun);
      std::set<unsigned> matched;
      std::set<std::uint32_t> used;
      for (const FoundTrack& track : find(plan, event.hits).tracks) {
        fits.push_back(track.fit);
        for (const std::uint32_t hit : track.hits) sharedHits += used.insert(hit).second ? 0 : 1;
        judge(event, track, matched);
      }
      countParticles(event, matched, sample.leastPt);
    }
  }

  double efficiency() const { return found_ / wanted_; }
  double fakes() const { return fakes_ / static_cast<double>(fits.size()); }
  /// Of the hits of the particles that were found.
  double completeness() const { return collected_ / left_; }

  std::vector<pixel::TrackFit> fits;
  unsigned sharedHits = 0;
  /// Of phi, tip, 1 / pT, cot theta and zip.
  std::array<std::vector<double>, 5> pulls;

 private:
  void judge(const generator::Event& event, const FoundTrack& track, std::set<unsigned>& matched) {
    std::map<std::optional<unsigned>, std::size_t> votes;
    for (const std::uint32_t hit : track.hits) ++votes[event.hits[hit].particle];
    const auto [owner, count] = *std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
    if (!owner || 4 * count < 3 * track.hits.size()) {
      ++fakes_;
      return;
    }
    matched.insert(*owner);
    const generator::Particle& particle = event.particles[*owner];
    if (!particle.primary) return;
    collected_ += static_cast<double>(count);
    left_ += static_cast<double>(std::ranges::count(event.hits, owner, &generator::LayerHit::particle));
    const pixel::TrackFit& fit = track.fit;
    const double pt = transverse(particle.momentum);
    const double phi = std::atan2(particle.momentum.y, particle.momentum.x);
    const generator::Vector at = particle.position;
    const double cotTheta = particle.momentum.z / pt;
    pulls[0].push_back(std::remainder(fit.phi - phi, 2 * math::kPi) / std::sqrt(fit.phiVariance));
    pulls[1].push_back((fit.tip - (at.x * std::sin(phi) - at.y * std::cos(phi))) / std::sqrt(fit.tipVariance));
    pulls[2].push_back((1 / fit.signedPt - particle.charge / pt) / std::sqrt(fit.invPtVariance));
    pulls[3].push_back((fit.cotTheta - cotTheta) / std::sqrt(fit.cotThetaVariance));
    pulls[4].push_back((fit.zip - (at.z - cotTheta * (at.x * std::cos(phi) + at.y * std::sin(phi)))) /
                       std::sqrt(fit.zipVariance));
  }

  /// The primaries on four or more layers.
  void countParticles(const generator::Event& event, const std::set<unsigned>& matched, double leastPt) {
    std::map<unsigned, std::set<unsigned>> layers;
    for (const generator::LayerHit& hit : event.hits) {
      if (hit.particle) layers[*hit.particle].insert(hit.layer);
    }
    for (const auto& [index, crossed] : layers) {
      const generator::Particle& particle = event.particles[index];
      if (!particle.primary || crossed.size() < 4 || transverse(particle.momentum) < leastPt) continue;
      ++wanted_;
      found_ += static_cast<double>(matched.count(index));
    }
  }

  double wanted_ = 0;
  double found_ = 0;
  double fakes_ = 0;
  double collected_ = 0;
  double left_ = 0;
};

/// Half the range of the middle 68%.
double widthOf(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at(values.size() * 84 / 100) - values.at(values.size() * 16 / 100)) / 2;
}

TEST_CASE("collisions in each shipped detector give their tracks, with right errors") {
  const char* const name = GENERATE("phase1", "trackml", "odd", "cms-phase2");
  CAPTURE(name);
  const Figures figures({.detector = shippedDetector(name), .pileup = 25, .leastPt = 0.9});
  CHECK(figures.efficiency() > 0.985);
  CHECK(figures.fakes() < 0.04);
  CHECK(figures.completeness() > 0.95);
  CHECK(figures.sharedHits == 0);
  for (const std::vector<double>& pulls : figures.pulls) CHECK(widthOf(pulls) == Approx(1).margin(0.15));
}

TEST_CASE("tracks are found in any field") {
  Sample sample{.detector = shippedDetector("phase1"), .gun = generator::Gun{.particles = 50}};
  sample.detector.field = {{0, GENERATE(0.F, 0.05F, 1.F, -3.8F, 6.F)}};
  CAPTURE(sample.detector.field[0].tesla);
  const Figures figures(sample);
  CHECK(figures.efficiency() > 0.98);
  CHECK(figures.fakes() < 0.02);
}

TEST_CASE("minPt decides how soft a track can be") {
  Sample sample{.detector = shippedDetector("phase1"), .gun = generator::Gun{.particles = 50, .pt = {0.2, 0.3}}};
  sample.wanted.minPt = 0.4F;
  CHECK(Figures(sample).efficiency() < 0.05);
  sample.wanted.minPt = 0.15F;
  CHECK(Figures(sample).efficiency() > 0.95);
}

TEST_CASE("maxTip decides how far from the beam a track can be") {
  Sample sample{
      .detector = shippedDetector("phase1"), .events = 40, .gun = generator::Gun{.particles = 5, .tip = {0.15, 0.25}}};
  CHECK(Figures(sample).efficiency() > 0.95);
  sample.gun->tip = {1, 2};
  CHECK(Figures(sample).efficiency() < 0.05);
  sample.wanted.maxTip = 2;
  CHECK(Figures(sample).efficiency() > 0.9);
}

TEST_CASE("a region gives the tracks in it, and no others") {
  Sample sample{.detector = shippedDetector("trackml"), .pileup = 10};
  const std::vector<pixel::TrackFit> all = Figures(sample).fits;
  sample.wanted = {0, 0.3F, 0.5F, 3, 2, -2, -6, 3};
  const auto inside = [](const pixel::TrackFit& fit) {
    return fit.eta >= 0.5 && fit.eta <= 3 && std::abs(fit.phi) >= 2 && fit.zip >= -6 && fit.zip <= 3;
  };
  const std::vector<pixel::TrackFit> chosen = Figures(sample).fits;
  CHECK(std::ranges::all_of(chosen, inside));
  CHECK(chosen.size() > 50);
  const auto kept = std::ranges::count_if(
      all, [&](const pixel::TrackFit& fit) { return std::ranges::count(chosen, fit.phi, &pixel::TrackFit::phi) != 0; });
  CHECK(100 * kept >= 95 * std::ranges::count_if(all, inside));
}

TEST_CASE("the hits of tracks from outside a region in z make few fakes in it") {
  Sample sample{.detector = shippedDetector("trackml"), .events = 1, .pileup = 200};
  const double usual = Figures(sample).fakes();
  sample.wanted.minZ = 2;
  sample.wanted.maxZ = 3;
  const Figures figures(sample);
  CHECK(figures.fits.size() > 100);
  CHECK(figures.fakes() < 4 * usual);
}

TEST_CASE("a minPt near zero loses no track") {
  Sample sample{.detector = shippedDetector("trackml"), .events = 1, .pileup = 50};
  const double usual = Figures(sample).efficiency();
  sample.wanted.minPt = 0.001F;
  CHECK(Figures(sample).efficiency() > usual - 0.002);
}

TEST_CASE("a detector can have 64 layers, and a track 32 hits") {
  pixel::Detector detector = shippedDetector("odd");
  pixel::Layer cylinder = detector.layers.front();
  pixel::Layer disc = detector.layers.back();
  cylinder.material = 0.002F;
  cylinder.efficiency = 1;
  detector.layers.clear();
  for (unsigned i = 0; i < 32; ++i) {
    cylinder.position += 0.5F;
    disc.position = (i % 2 == 0 ? 1.F : -1.F) * (1000 + 10 * static_cast<float>(i));
    detector.layers.insert(detector.layers.end(), {cylinder, disc});
  }
  const generator::Gun gun{.particles = 20, .pt = {2, 10}, .eta = {-1, 1}};
  const generator::Event event = generator::HitGenerator(detector).simulate(3, 1, 0, gun);
  const Finding found = find(general::Plan(detector, detector.beam, kEverything), event.hits);
  CHECK(std::ranges::count(found.tracks, 32U, [](const FoundTrack& track) { return track.hits.size(); }) == 20);
  CHECK(found.shortcuts.fullTracks == 20);

  cylinder.position += 0.5F;
  detector.layers.push_back(cylinder);
  CHECK_THROWS_WITH(general::Plan(detector, detector.beam, kEverything), says("can cross 33 layers"));
}

TEST_CASE("no hits, and hits that lie on the beam or on each other, give no tracks") {
  const pixel::Detector detector = shippedDetector("phase1");
  const general::Plan plan(detector, detector.beam, kEverything);
  std::vector<generator::LayerHit> hits;
  CHECK(find(plan, hits).tracks.empty());
  for (unsigned layer = 0; layer < detector.layers.size(); ++layer) {
    for (const double x : {0., 0., 5., 5., 1e6}) hits.push_back({layer, 0, {x, 0, x}, {}, {}});
  }
  CHECK(find(plan, hits).tracks.empty());
}

}  // namespace
}  // namespace hitstream::test
