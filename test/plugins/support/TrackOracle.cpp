#include <algorithm>
#include <cmath>
#include <map>

#include "plugins/support/Oracles.h"

namespace hitstream::test {
namespace {
using namespace pixel;

struct Pair {
  unsigned inner, outer;
  int maxDeltaPhi;
  float minZ, maxZ, maxDeltaR;
};

constexpr std::array<Pair, 19> kPairs{{
    {0, 1, 522, -20, 20, 20}, {0, 4, 730, 0, 30, 9},    {0, 7, 730, -30, 0, 9},   {1, 2, 522, -22, 22, 20},
    {1, 4, 626, 10, 30, 7},   {1, 7, 626, -30, -10, 7}, {4, 5, 522, -70, 70, 5},  {7, 8, 522, -70, 70, 5},
    {2, 3, 626, -22, 22, 20}, {2, 4, 626, 15, 30, 6},   {2, 7, 626, -30, -15, 6}, {5, 6, 522, -70, 70, 5},
    {8, 9, 522, -70, 70, 5},  {0, 2, 522, -20, 20, 20}, {1, 3, 522, -22, 22, 20}, {0, 5, 522, 0, 30, 9},
    {0, 8, 522, -30, 0, 9},   {4, 6, 522, -70, 70, 9},  {7, 9, 522, -70, 70, 9},
}};

struct Cuts {
  const Parameters& given;
  unsigned minHits = given.get("minHits", 3U);
  bool clusterSizeCuts = given.get("clusterSizeCuts", true);
  bool idealConditions = given.get("idealConditions", true);
  bool z0Cut = given.get("z0Cut", true);
  bool ptCut = given.get("ptCut", true);
  float maxZ0 = given.get("maxZ0", 12.F);
  float minRadius = given.get("doubletMinPt", 0.5F) * 87.78F;
  float minMomentum = given.get("minMomentum", 0.9F);
  float barrelTheta = given.get("barrelTheta", 0.002F);
  float forwardTheta = given.get("forwardTheta", 0.003F);
  float maxCurvature = given.get("maxCurvature", 0.0328407224959F);
  float layer1MaxDistance = given.get("layer1MaxDistance", 0.15F);
  float maxDistance = given.get("maxDistance", 0.25F);
  float fishboneCos2 = given.get("fishboneCos2", 0.99999F);
  bool gapTest = given.get("gapTest", false);
  float chi2Scale = given.get("chi2Scale", 30.F);

  unsigned pairs() const {
    if (minHits > 3 || !given.get("jumps", true)) return 13;
    return given.get("forwardJumps", true) ? 19 : 15;
  }

  bool starts(unsigned pair) const { return minHits > 3 ? pair <= 2 : pair <= 7 || pair >= 13; }

  bool lengthsAgree(const Hit& inner, const Hit& outer) const {
    const int length = inner.shape.sizeY;
    const bool exempt = !idealConditions && inner.layer == 0 && inner.shape.module / 8 % 2 == 1;
    if (!clusterSizeCuts || exempt || length <= 0 || inner.layer > 3) return true;
    if (outer.layer <= 3) {
      return outer.shape.sizeY <= 0 || std::abs(outer.shape.sizeY - length) <= (inner.layer == 0 ? 28 : 20);
    }
    if ((inner.layer == 0 && length < 36) || (inner.layer == 1 && length < 28)) return false;
    const float slope = std::abs((inner.position.z - outer.position.z) / (inner.position.r - outer.position.r));
    return std::abs(length - std::trunc(slope * 15.2F + 0.5F)) <= 20;
  }

  bool isDoublet(const Pair& pair, const Hit& inner, const Hit& outer) const {
    const HitPosition& i = inner.position;
    const HitPosition& o = outer.position;
    const int deltaPhi = std::abs(static_cast<std::int16_t>(outer.shape.phi - inner.shape.phi));
    if (deltaPhi > pair.maxDeltaPhi || i.z < pair.minZ || i.z > pair.maxZ) return false;
    const float deltaR = o.r - i.r;
    if (z0Cut && (deltaR < 0 || deltaR > pair.maxDeltaR || std::abs(i.z * o.r - i.r * o.z) > maxZ0 * deltaR)) {
      return false;
    }
    const float alpha = deltaPhi * static_cast<float>(math::kPi / 32768);
    if (ptCut && (alpha * alpha) * (4 * minRadius * minRadius - i.r * o.r) > deltaR * deltaR) return false;
    return lengthsAgree(inner, outer);
  }

  bool connects(const Hit& first, const Hit& middle, const Hit& last) const {
    const auto [x1, y1, z1, r1] = first.position;
    const auto [x2, y2, z2, r2] = middle.position;
    const auto [x3, y3, z3, r3] = last.position;
    const float d = std::abs(r1 - r3);
    const float h = d * d + (z1 - z3) * (z1 - z3);
    const float theta = middle.layer <= 3 ? barrelTheta : forwardTheta;
    const float area = std::abs(z1 * (r2 - r3) + z2 * (r3 - r1) + z3 * (r1 - r2));
    if (area * (minMomentum * std::sqrt(h)) > (theta * h) * d) return false;

    const auto [ax, ay, bx, by] = std::array{x1 - x2, y1 - y2, x3 - x2, y3 - y2};
    const float a = ax * ax + ay * ay;
    const float e = bx * bx + by * by;
    const float m = a * by - e * ay;
    const float n = a * bx - e * ax;
    const float norm = 1 / std::sqrt(m * m + n * n);
    const float kappa = (2 * (ax * by - ay * bx)) * norm;
    const float xi = kappa * x2 + m * norm;
    const float upsilon = kappa * y2 - n * norm;
    const float distance = first.layer == 0 ? layer1MaxDistance : maxDistance;
    return kappa <= maxCurvature && std::abs(std::sqrt(xi * xi + upsilon * upsilon) - 1) < distance * std::abs(kappa);
  }

  bool isLoose(const Track& track) const {
    const TrackFit& fit = track.fit;
    const float p = std::min(fit.pt(), 10.F);
    const float limit = chi2Scale * (0.68177776F + p * (0.74609577F + p * (-0.08035491F + p * 0.00315399F)));
    if (3 * fit.chi2 >= limit || std::abs(fit.zip) >= 12) return false;
    return track.size == 3 ? std::abs(fit.tip) < 0.3F && fit.pt() > 0.5F : std::abs(fit.tip) < 0.5F && fit.pt() > 0.3F;
  }
};

/// Numbers of doublets, hits or tracks.
using Numbers = std::vector<std::uint32_t>;

struct Doublet {
  unsigned pair;
  std::uint32_t inner;
  std::uint32_t outer;
  Numbers successors{};
  bool connected = false;
  Numbers tracks{};
};

class Finder {
 public:
  Finder(const Detector& detector, const HitList& hits, const Parameters& parameters, Workload& workload)
      : detector_(detector), hits_(hits), cuts_{parameters}, workload_(workload), ending_(hits.size()) {}

  TrackList find(const TrackList& found) {
    for (unsigned pair = 0; pair < cuts_.pairs(); ++pair) addDoublets(pair);
    connect();
    killed_ = fishbone(cuts_.given.get("earlyFishbone", true), [](const Doublet& d) { return d.connected; });
    workload_.killedEarly += std::ranges::count(killed_, true);
    for (std::uint32_t d = 0; d < doublets_.size(); ++d) {
      if (cuts_.starts(doublets_[d].pair) && !killed_[d]) follow({d});
    }
    classify(found);
    killed_ = fishbone(cuts_.given.get("lateFishbone", false), [](const Doublet& d) { return !d.tracks.empty(); });
    workload_.killedLate += std::ranges::count(killed_, true);
    for (std::uint32_t d = 0; d < doublets_.size(); ++d) {
      if (!killed_[d]) continue;
      for (const std::uint32_t track : doublets_[d].tracks) tracks_[track].quality = Quality::Bad;
    }
    cleanSharedDoublets();
    cleanSharedHits();
    return tracks_;
  }

 private:
  std::span<const Hit> hitsOn(unsigned layer) const {
    const auto range = std::ranges::equal_range(hits_, layer, {}, &Hit::layer);
    return {range.begin(), range.end()};
  }

  std::uint32_t numberOf(const Hit& hit) const { return static_cast<std::uint32_t>(&hit - hits_.data()); }

  void addDoublets(unsigned index) {
    const Pair& pair = kPairs[index];
    for (const Hit& inner : hitsOn(pair.inner)) {
      // By the azimuth bin, counted from the low end of the window, and then by descending number.
      std::map<std::pair<int, std::int64_t>, std::uint32_t> partners;
      for (const Hit& outer : hitsOn(pair.outer)) {
        if (!cuts_.isDoublet(pair, inner, outer)) continue;
        const int bin = ((outer.shape.phi >> 9) - ((inner.shape.phi - pair.maxDeltaPhi) >> 9)) & 127;
        partners[{bin, -std::int64_t{numberOf(outer)}}] = numberOf(outer);
      }
      for (const auto& [key, outer] : partners) {
        ending_[outer].push_back(static_cast<std::uint32_t>(doublets_.size()));
        doublets_.push_back({index, numberOf(inner), outer});
      }
    }
  }

  void connect() {
    std::vector<std::size_t> leaving(hits_.size());
    workload_.connections.clear();
    for (std::uint32_t d = 0; d < doublets_.size(); ++d) {
      Doublet& next = doublets_[d];
      const std::size_t width = std::min(++leaving[next.inner], ending_[next.inner].size());
      workload_.widestJunction = std::max(workload_.widestJunction, width);
      for (const std::uint32_t before : ending_[next.inner]) {
        if (!cuts_.connects(hits_[doublets_[before].inner], hits_[next.inner], hits_[next.outer])) continue;
        doublets_[before].successors.push_back(d);
        workload_.connections.push_back(
            {{doublets_[before].inner, next.inner, next.outer}, {doublets_[before].pair, next.pair}});
        doublets_[before].connected = next.connected = true;
        if (std::abs(hits_[next.inner].shape.phi - hits_[next.outer].shape.phi) > 32768) ++workload_.acrossSeam;
      }
    }
  }

  /// Of the vectors from the outer hits to the inner ones.
  float dot(std::uint32_t j, std::uint32_t k) const {
    const auto product = [&](float HitPosition::* axis) {
      return (hits_[doublets_[j].inner].position.*axis - hits_[doublets_[j].outer].position.*axis) *
             (hits_[doublets_[k].inner].position.*axis - hits_[doublets_[k].outer].position.*axis);
    };
    return product(&HitPosition::x) + product(&HitPosition::y) + product(&HitPosition::z);
  }

  bool aligned(std::uint32_t j, std::uint32_t k) const {
    return hits_[doublets_[j].inner].shape.module != hits_[doublets_[k].inner].shape.module &&
           dot(j, k) * dot(j, k) >= (cuts_.fishboneCos2 * dot(j, j)) * dot(k, k);
  }

  /// Which doublets it kills. One stops killing once it meets a shorter one.
  std::vector<bool> fishbone(bool enabled, bool (*takesPart)(const Doublet&)) const {
    std::vector<bool> killed(doublets_.size());
    for (Numbers rivals : ending_) {
      std::erase_if(rivals, [&](std::uint32_t d) { return !enabled || !takesPart(doublets_[d]); });
      for (auto j = rivals.begin(); j != rivals.end(); ++j) {
        for (auto k = j + 1; k != rivals.end(); ++k) {
          if (!aligned(*j, *k)) continue;
          const bool shorter = dot(*k, *k) < dot(*j, *j);
          killed[shorter ? *j : *k] = true;
          if (shorter) break;
        }
      }
    }
    return killed;
  }

  bool pointsAtGap(const Numbers& path) const {
    const bool lacksLayer4 = doublets_[path[0]].pair <= 2;
    const Hit& first = hits_[doublets_[path[0]].inner];
    const Hit& last = hits_[doublets_[path[1]].outer];
    int phi = (lacksLayer4 ? last : first).shape.phi;
    if (phi < 0) phi += 65535;
    const Ladder& ladder = detector_.geometry.ladders[lacksLayer4 ? 84 + 64 * phi / 65535 % 64 : 12 * phi / 65535 % 12];
    const Vector3 beam = detector_.beamSpot.position;
    const double radius = std::hypot(ladder.centre.x - beam.x, ladder.centre.y - beam.y);
    const double slope = double{last.position.z - first.position.z} / (last.position.r - first.position.r);
    const double z = first.position.z + (radius - first.position.r) * slope + beam.z;
    if (std::abs(std::remainder(z - ladder.centre.z, 6.7)) < (lacksLayer4 ? 0.2 : 0.4)) return true;
    return lacksLayer4 && ((z > ladder.highestZ && z < detector_.geometry.positiveDiskZ) ||
                           (z < ladder.lowestZ && z > detector_.geometry.negativeDiskZ));
  }

  void follow(const Numbers& path) {
    bool ends = true;
    for (const std::uint32_t next : doublets_[path.back()].successors) {
      if (killed_[next]) continue;
      ends = false;
      Numbers longer = path;
      longer.push_back(next);
      follow(longer);
    }
    if (!ends || path.size() + 1 < cuts_.minHits || (cuts_.gapTest && path.size() == 2 && !pointsAtGap(path))) return;
    Track track{.hits = {doublets_[path[0]].inner}, .size = 1, .fitted = true};
    for (const std::uint32_t d : path) {
      track.hits.at(track.size++) = doublets_[d].outer;
      doublets_[d].tracks.push_back(static_cast<std::uint32_t>(tracks_.size()));
    }
    tracks_.push_back(track);
  }

  std::uint32_t longestOf(const Numbers& tracks) const {
    std::uint32_t longest = 0;
    for (const std::uint32_t track : tracks) longest = std::max(longest, tracks_[track].size);
    return longest;
  }

  void demote(std::uint32_t track, std::size_t& tally) {
    if (std::exchange(tracks_[track].quality, Quality::Duplicate) != Quality::Duplicate) ++tally;
  }

  void classify(const TrackList& found) {
    for (const Doublet& doublet : doublets_) {
      const std::uint32_t longest = longestOf(doublet.tracks);
      for (const std::uint32_t track : doublet.tracks) {
        if (tracks_[track].size < longest) demote(track, workload_.shorter);
      }
    }
    for (std::size_t i = 0; i < tracks_.size(); ++i) {
      Track& track = tracks_[i];
      track.fitted = track.quality != Quality::Duplicate;
      if (!track.fitted || i >= found.size()) continue;
      track.fit = found[i].fit;
      if (cuts_.isLoose(track)) track.quality = Quality::Loose;
    }
  }

  /// The first of those with the smallest tip.
  std::uint32_t nearestBeam(const Numbers& tracks) const {
    return *std::ranges::min_element(tracks, {}, [&](std::uint32_t track) { return std::abs(tracks_[track].fit.tip); });
  }

  void cleanSharedDoublets() {
    for (const Doublet& doublet : doublets_) {
      Numbers rivals = doublet.tracks;
      std::erase_if(rivals, [&](std::uint32_t track) { return tracks_[track].quality != Quality::Loose; });
      if (rivals.empty()) continue;
      std::erase(rivals, nearestBeam(rivals));
      for (const std::uint32_t track : rivals) demote(track, workload_.sharingDoublet);
    }
  }

  void cleanSharedHits() {
    // Backwards, since the last wins a tie.
    std::map<std::uint32_t, Numbers> users;
    for (auto track = static_cast<std::uint32_t>(tracks_.size()); track-- > 0;) {
      if (tracks_[track].quality != Quality::Loose) continue;
      for (unsigned k = 0; k < tracks_[track].size; ++k) users[tracks_[track].hits[k]].push_back(track);
    }
    for (const auto& [hit, rivals] : users) {
      const std::uint32_t longest = longestOf(rivals);
      const std::uint32_t best = nearestBeam(rivals);
      for (const std::uint32_t track : rivals) {
        if (tracks_[track].size < longest || (longest == 3 && track != best)) demote(track, workload_.sharingHit);
      }
    }
  }

  const Detector& detector_;
  const HitList& hits_;
  Cuts cuts_;
  Workload& workload_;
  std::vector<Doublet> doublets_;
  /// The doublets that end at each hit.
  std::vector<Numbers> ending_;
  std::vector<bool> killed_;
  TrackList tracks_;
};

}  // namespace

bool passesCuts(const Track& track, const Parameters& parameters) { return Cuts{parameters}.isLoose(track); }

TrackList expectedTracks(const Detector& detector, const HitList& hits, const TrackList& found,
                         const Parameters& parameters, Workload& workload) {
  return Finder(detector, hits, parameters, workload).find(found);
}

}  // namespace hitstream::test
