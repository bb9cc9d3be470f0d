// The track fits, on helices whose parameters are known.

#include <algorithm>
#include <cmath>
#include <map>

#include "plugins/support/Backends.h"
#include "plugins/support/Toy.h"

namespace hitstream::test {
namespace {
using namespace pixel;

struct Method {
  const char* name;
  int hits;
};

constexpr std::array<Method, 4> kMethods{{{"brokenLine", 4}, {"brokenLine", 5}, {"riemann", 4}, {"riemann", 5}}};

/// The fit of all the hits of each event. The cuts are wide, so that they hide no tails.
std::vector<TrackFit> fitEach(Backend backend, const Method& method, const std::vector<HitList>& events) {
  const Parameters parameters{{"fit", std::string(method.name)},
                              {"fitHits", method.hits},
                              {"earlyFishbone", false},
                              {"barrelTheta", 0.05},
                              {"forwardTheta", 0.05},
                              {"layer1MaxDistance", 1.0},
                              {"maxDistance", 5.0}};
  const Results results =
      reconstruct({.backend = backend, .batchSize = 8}, toyDetector(), events, {.tracks = parameters});
  std::vector<TrackFit> fits;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const TrackList& tracks = results.events[i].tracks;
    const auto whole = std::ranges::find(tracks, events[i].size(), &Track::size);
    if (whole == tracks.end()) FAIL("event " << i + 1 << " has no track of all its hits");
    fits.push_back(whole->fit);
  }
  return fits;
}

HitList firstHits(HitList hits, std::size_t count) {
  hits.resize(std::min(count, hits.size()));
  return hits;
}

/// The scattering that each method assumes.
Blur blurFor(const Method& method, const Particle& particle, Random& random) {
  const double momentum = particle.signedPt * std::hypot(1, particle.cotTheta);
  const auto highland = [momentum](double path) {
    const double lengths = path * 0.06 / 16;
    return lengths * std::pow((1 + 0.038 * std::log(lengths)) / momentum, 2);
  };
  if (std::string(method.name) == "riemann") {
    return {&random, [=](unsigned, double before, double) { return 0.015 * 0.015 * highland(before); }};
  }
  return {&random, [=](unsigned hit, double before, double after) {
            return 0.7 * 0.0136 * 0.0136 * (highland(after) + (hit == 0 ? 0 : highland(before)));
          }};
}

struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) {
    ++count;
    sum += value;
    squares += value * value;
  }
  double mean() const { return sum / count; }
  double width() const { return std::sqrt(squares / count - mean() * mean()); }
};

/// Returns the mean chi2 per degree of freedom.
double checkPulls(Backend backend, const Method& method, std::size_t hits, double maxPhi = math::kPi) {
  // The statistical errors of a pull's mean and width are then 0.03 and 0.02.
  constexpr int kParticles = 1200;
  INFO(method.name << " with " << hits << " hits");
  Random random(5, hits);
  std::vector<Particle> particles;
  std::vector<HitList> events;
  for (int i = 0; i < kParticles; ++i) {
    const double pt = 1 / random.uniform(0.1, 0.7);
    const double slope = hits == 5 ? random.uniform(3.1, 3.6) : random.uniform(0, 1.3);
    particles.push_back({pt * random.sign(), random.uniform(-maxPhi, maxPhi), slope * random.sign(),
                         random.gaussian(0.02), random.uniform(-1, 1)});
    const Blur blur = blurFor(method, particles.back(), random);
    events.push_back(firstHits(hitsOf(particles.back(), &blur), hits));
  }
  REQUIRE(std::ranges::count(events, hits, &HitList::size) == kParticles);

  const std::vector<TrackFit> fits = fitEach(backend, method, events);
  std::map<std::string, Moments> pulls;
  Moments chi2;
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const TrackFit& fit = fits[i];
    const Particle& truth = particles[i];
    const double phi = std::remainder(fit.phi - truth.phi, 2 * math::kPi);
    const double tip = fit.tip - truth.tip;
    const double invPt = 1 / fit.signedPt - 1 / truth.signedPt;
    const double cotTheta = fit.cotTheta - truth.cotTheta;
    const double zip = fit.zip - truth.zip;
    pulls["phi"].add(phi / std::sqrt(fit.phiVariance));
    pulls["tip"].add(tip / std::sqrt(fit.tipVariance));
    pulls["1/pT"].add(invPt / std::sqrt(fit.invPtVariance));
    pulls["cot theta"].add(cotTheta / std::sqrt(fit.cotThetaVariance));
    pulls["zip"].add(zip / std::sqrt(fit.zipVariance));
    // What is left of one error once another is known has a unit pull only if their covariance is right.
    const auto given = [](double a, double varianceA, double b, double varianceB, double covariance) {
      return (a - b * covariance / varianceB) / std::sqrt(varianceA - covariance * covariance / varianceB);
    };
    pulls["phi, given tip"].add(given(phi, fit.phiVariance, tip, fit.tipVariance, fit.phiTip));
    pulls["phi, given 1/pT"].add(given(phi, fit.phiVariance, invPt, fit.invPtVariance, fit.phiInvPt));
    pulls["tip, given 1/pT"].add(given(tip, fit.tipVariance, invPt, fit.invPtVariance, fit.tipInvPt));
    pulls["zip, given cot theta"].add(given(zip, fit.zipVariance, cotTheta, fit.cotThetaVariance, fit.cotThetaZip));
    chi2.add(fit.chi2);
  }
  for (const auto& [name, pull] : pulls) {
    INFO("the pull of " << name);
    CHECK(pull.mean() == Approx(0).margin(0.12));
    CHECK(pull.width() == Approx(1).margin(0.1));
  }
  return chi2.mean();
}

}  // namespace

BACKEND_TEST("every fit recovers an exact helix of either charge") {
  std::vector<Particle> particles;
  std::vector<HitList> events;
  for (const double signedPt : {1.0, -1.0, 12.0, -12.0}) {
    for (const double phi : {-3.14, -1.5, 0.0, 2.2, 3.14}) {
      for (const double cotTheta : {0.0, -0.8, 2.1, 3.3, -3.3}) {
        for (const std::size_t hits : {3, 4, 6}) {
          particles.push_back({signedPt, phi, cotTheta, phi < 0 ? 0.04 : -0.02, cotTheta == 0 ? -3 : 0.25});
          events.push_back(firstHits(hitsOf(particles.back()), hits));
        }
      }
    }
  }
  for (const Method& method : kMethods) {
    const std::vector<TrackFit> fits = fitEach(backend, method, events);
    for (std::size_t i = 0; i < fits.size(); ++i) {
      INFO(method.name << " of at most " << method.hits << " hits, event " << i + 1);
      // The hits are rounded to single precision, which is 0.01 micrometres.
      const TrackFit& fit = fits[i];
      const Particle& truth = particles[i];
      CHECK(std::abs(std::remainder(fit.phi - truth.phi, 2 * math::kPi)) < 5e-6);
      CHECK(std::abs(fit.tip - truth.tip) < 2e-5);
      CHECK(std::abs(1 / fit.signedPt - 1 / truth.signedPt) < 1e-4);
      CHECK(std::abs(fit.cotTheta - truth.cotTheta) < 1e-5);
      CHECK(std::abs(fit.eta - std::asinh(truth.cotTheta)) < 1e-5);
      CHECK(std::abs(fit.zip - truth.zip) < 2e-5);
      CHECK(std::abs(fit.chi2) < 1e-4);
    }
  }
}

BACKEND_TEST("the Broken Line fit has honest errors") {
  for (const std::size_t hits : {3, 4, 5}) {
    CHECK(checkPulls(backend, kMethods[hits == 5 ? 1 : 0], hits) == Approx(1).margin(0.15));
  }
}

BACKEND_TEST("the Riemann fit has honest errors") {
  for (const std::size_t hits : {3, 4, 5}) {
    const Method& method = kMethods[hits == 5 ? 3 : 2];
    checkPulls(backend, method, hits);
    // Its chi2 is that of CMS, whose weights are the hits' true ones only for tracks along the x axis.
    CHECK(checkPulls(backend, method, hits, 0.1) == Approx(1).margin(0.15));
  }
}

BACKEND_TEST("only a five-hit fit sees the fifth hit") {
  HitList hits = hitsOf({2, 1, 3.3});
  REQUIRE(hits.size() == 5);
  hits[4] = toyHit(hits[4].layer, hits[4].position.x + 0.05, hits[4].position.y, hits[4].position.z);
  for (const Method& method : kMethods) CHECK((fitEach(backend, method, {hits})[0].chi2 > 1) == (method.hits == 5));
}

}  // namespace hitstream::test
