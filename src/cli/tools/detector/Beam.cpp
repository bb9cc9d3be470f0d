#include "hitstream/cli/tools/detector/Beam.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <span>
#include <tuple>

namespace hitstream::survey {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr std::size_t kFewestCylinders = 3;
constexpr std::size_t kMostCylinders = 4;
/// A cylinder counts if its radius is this many times that of the one before.
constexpr double kLeastStep = 1.15;
// The tracks that are looked for: GeV, and cot theta.
constexpr double kLeastPt = 1;
constexpr double kSteepest = 1;
// A hit may miss a track's extrapolation by this angle, and by this many cm more.
constexpr double kKink = 0.005;
constexpr double kMiss = 0.005;
/// Bounds the time for any input.
constexpr std::int64_t kMostTrials = 100'000'000;
constexpr std::size_t kEnoughTracks = 20'000;
constexpr std::size_t kFewestCollisions = 8;
/// Tracks this far apart, in cm, are counted as of different collisions.
constexpr double kCollisionWidth = 0.2;

double turnBetween(const SampledHit& from, const SampledHit& to) { return std::remainder(to.phi - from.phi, 2 * kPi); }

/// Follows straight lines in r-z and r-phi through one event.
class Follower {
 public:
  Follower(std::vector<const pixel::Layer*> cylinders, double tesla)
      : cylinders_(std::move(cylinders)), turnRate_(pixel::kGeVPerTeslaCm * std::abs(tesla) / (2 * kLeastPt)) {}

  /// `hits` are those of each cylinder, by phi. Adds the z at the beam of each track.
  void search(std::span<const std::span<const SampledHit>> hits, std::vector<double>& origins) {
    hits_ = hits;
    const double lever = cylinders_[1]->position - cylinders_[0]->position;
    for (const SampledHit& first : hits[0]) {
      anyNear(1, first.phi, turnRate_ * lever + kKink, [&](const SampledHit& second) {
        const double slope = (second.z - first.z) / (second.r - first.r);
        if (!(std::abs(slope) < kSteepest) || !continues(first, second, 2)) return false;
        origins.push_back(first.z - slope * first.r);
        return true;
      });
    }
  }

 private:
  template <class Test>
  bool anyNear(std::size_t cylinder, double phi, double reach, const Test& test) {  // NOLINT(misc-no-recursion)
    const std::span<const SampledHit> hits = hits_[cylinder];
    const double low = std::remainder(phi - reach, 2 * kPi);
    const auto start =
        static_cast<std::size_t>(std::ranges::lower_bound(hits, low, {}, &SampledHit::phi) - hits.begin());
    for (std::size_t i = start; i < start + hits.size() && --trialsLeft_ > 0; ++i) {
      const SampledHit& hit = hits[i % hits.size()];
      if (hit.phi + (i < hits.size() ? 0 : 2 * kPi) > low + 2 * reach) break;
      if (test(hit)) return true;
    }
    return false;
  }

  bool continues(const SampledHit& from, const SampledHit& to, std::size_t next) {  // NOLINT(misc-no-recursion)
    if (next == cylinders_.size()) return true;
    const double turn = turnBetween(from, to) / (to.r - from.r);
    const double slope = (to.z - from.z) / (to.r - from.r);
    if (!std::isfinite(turn + slope)) return false;
    const pixel::Layer& layer = *cylinders_[next];
    const double lever = layer.position - to.r;
    const double miss = kKink * lever + kMiss;
    const double reach = miss / layer.position + std::abs(turn) * layer.thickness / 2;
    return anyNear(next, to.phi + turn * lever, reach, [&](const SampledHit& hit) {  // NOLINT(misc-no-recursion)
      return std::abs(to.z + slope * (hit.r - to.r) - hit.z) < miss * (1 + slope * slope) &&
             std::abs(turn * (hit.r - to.r) - turnBetween(to, hit)) * hit.r < miss && continues(to, hit, next + 1);
    });
  }

  std::vector<const pixel::Layer*> cylinders_;
  /// Of phi with r, for the softest track.
  double turnRate_;
  std::span<const std::span<const SampledHit>> hits_;
  std::int64_t trialsLeft_ = kMostTrials;
};

std::vector<const pixel::Layer*> innermostCylinders(const std::vector<pixel::Layer>& layers) {
  std::vector<const pixel::Layer*> all;
  for (const pixel::Layer& layer : layers) {
    if (!layer.isDisc() && layer.low < 0 && layer.high > 0) all.push_back(&layer);
  }
  std::ranges::stable_sort(all, {}, &pixel::Layer::position);
  std::vector<const pixel::Layer*> chosen;
  for (const pixel::Layer* layer : all) {
    if (chosen.size() == kMostCylinders) break;
    if (chosen.empty() || layer->position > kLeastStep * chosen.back()->position) chosen.push_back(layer);
  }
  return chosen;
}

double quantile(std::vector<double> values, double share) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace

std::optional<Beam> measureBeam(const Survey& survey, double tesla) {
  const std::vector<const pixel::Layer*> cylinders = innermostCylinders(survey.layers);
  if (cylinders.size() < kFewestCylinders || survey.sample.empty()) return std::nullopt;
  std::vector<SampledHit> sample = survey.sample;
  std::ranges::sort(sample, {}, [](const SampledHit& hit) { return std::tuple(hit.event, hit.layer, hit.phi, hit.z); });

  Follower follower(cylinders, tesla);
  std::vector<double> origins;
  std::size_t collisions = 0;
  for (std::uint32_t event = 0; event <= sample.back().event && origins.size() < kEnoughTracks; ++event) {
    std::vector<std::span<const SampledHit>> hits;
    for (const pixel::Layer* cylinder : cylinders) {
      const std::pair key(event, static_cast<std::uint32_t>(cylinder - survey.layers.data()));
      hits.emplace_back(std::ranges::equal_range(
          sample, key, {}, [](const SampledHit& hit) { return std::pair(hit.event, hit.layer); }));
    }
    const std::size_t before = origins.size();
    follower.search(hits, origins);
    std::set<double> places;
    for (const double z : std::span(origins).subspan(before)) places.insert(std::round(z / kCollisionWidth));
    // The tracks of one collision may fall on both sides of an edge, and a few stray further.
    collisions += (places.size() + 2) / 3;
  }
  if (collisions < kFewestCollisions) return std::nullopt;

  // Nine tenths of a Gaussian lie within 1.645 sigma. A quantile is deaf to the few tracks that are fakes.
  const auto sigmaAbout = [&](double centre) {
    std::vector<double> distances = origins;
    for (double& z : distances) z = std::abs(z - centre);
    return quantile(distances, 0.9) / 1.645;
  };
  const double median = quantile(origins, 0.5);
  const double centre = std::abs(median) > 5 * sigmaAbout(median) / std::sqrt(collisions) ? median : 0;
  return Beam{centre, sigmaAbout(centre), origins.size()};
}

}  // namespace hitstream::survey
