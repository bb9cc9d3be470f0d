#pragma once

#include "hitstream/kernel/Atomic.h"
#include "hitstream/kernel/Kernel.h"
#include "hitstream/tracker/Jets.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {

struct JetCuts {
  std::uint32_t minHits;
  float minPt;
  float saturation;
  float maxAbsEta;
  float maxDz;
  float radius;
  float minJetPt;
};

/// Anti-kt with the pT scheme of recombination, on the tracks near the primary vertex. Each cluster knows its nearest
/// neighbour, so a step costs a few passes. Ties go to the lower number, and every sum has one order.
///
/// The steps are many and short, so on a GPU one warp takes them. A `Row` is that, or a thread of the host: it has
/// forEach() and leads() as a team does, and least(size, key), which gives every member the least key(i).
struct FindJets {
  static constexpr const char* kName = "FindJets";
  static constexpr unsigned kThreads = 256;

  /// A distance above the number of a cluster.
  using Key = std::uint64_t;
  static constexpr Key kNoKey = ~Key{0};
  /// Turns the order of the distances around, but not that of the numbers.
  static constexpr Key kDescending = kNoKey << 32;
  static constexpr std::uint32_t kNone = ~0U;
  static constexpr std::uint32_t kUnknown = kNone - 1;

  enum class Stage : std::uint8_t { Open, Absorbed, Closed };

  struct Cluster {
    Jet sum;
    /// Squared, to the neighbour; the squared radius if that is kNone.
    float separation;
    /// That over pT squared; 0 while the neighbour is kUnknown, so that the search for it comes first.
    float distance;
    std::uint32_t neighbour;
    Stage stage;
  };

  Tracks tracks;
  Vertices vertices;
  JetCuts cuts;
  Room room;
  /// For each vertex, the sum of pT squared, in fixed point so that its order does not matter.
  Span<atomic::Key64> hardness;
  Span<Cluster> clusters;
  Jets jets;
  Ht ht;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  HS_INLINE bool isUsed(std::uint32_t track) const {
    return tracks.passes(track, cuts.minHits, cuts.minPt) &&
           math::abs(tracks.fits[tracks.statuses[track].fit()].eta) <= cuts.maxAbsEta;
  }

  /// The first of the hardest vertices, or kNone. Their own sumPt2 would let one mismeasured track decide.
  template <class Team>
  HS_DEVICE_INLINE std::uint32_t primaryVertex(const Team& team) const {
    constexpr float kUnitsPerGeV2 = 256;
    const std::uint32_t count = vertices.size();
    team.forEach(count, [&](std::uint32_t vertex) { hardness[vertex] = 0; });
    team.forEach(vertices.tracks.size(), [&](std::uint32_t i) {
      const VertexTrack entry = vertices.tracks[i];
      if (entry.vertex < 0 || !isUsed(entry.track)) return;
      const float pt = math::min(tracks.fits[tracks.statuses[entry.track].fit()].pt(), cuts.saturation);
      atomic::add(hardness[static_cast<std::uint32_t>(entry.vertex)],
                  static_cast<atomic::Key64>(pt * pt * kUnitsPerGeV2) + 1);
    });
    std::uint32_t primary = kNone;
    atomic::Key64 most = 0;
    for (std::uint32_t vertex = 0; vertex < count; ++vertex) {
      const atomic::Key64 own = hardness[vertex];
      primary = own > most ? vertex : primary;
      most = own > most ? own : most;
    }
    return primary;
  }

  /// Makes a cluster of each track that is used, and returns their number.
  template <class Team>
  HS_DEVICE_INLINE std::uint32_t gather(const Team& team, const KernelContext& context) const {
    const std::uint32_t primary = primaryVertex(team);
    if (primary == kNone) return 0;
    const float z = vertices.vertices[primary].z;
    const auto belongs = [&](std::uint32_t track) {
      return isUsed(track) && math::abs(tracks.fits[tracks.statuses[track].fit()].zip - z) <= cuts.maxDz;
    };
    const auto keep = [&](std::uint32_t track, std::uint32_t rank) {
      if (rank >= room.size) return;
      const TrackFit& fit = tracks.fits[tracks.statuses[track].fit()];
      clusters[rank] = {{math::min(fit.pt(), cuts.saturation), fit.eta, fit.phi, 1}, 0, 0, kUnknown, Stage::Open};
    };
    const std::uint32_t count = team.template select<4>(tracks.size(), belongs, keep);
    if (count <= room.size) return count;
    if (team.leads()) context.overflow(room, count);
    return 0;
  }

  template <class Row>
  HS_DEVICE_INLINE void join(const Row& row, Cluster* all, std::uint32_t count) const {
    const auto bid = [&](std::uint32_t i) { return all[i].stage == Stage::Open ? keyOf(all[i].distance, i) : kNoKey; };
    for (Key least = row.least(count, bid); least != kNoKey; least = row.least(count, bid)) {
      const auto i = static_cast<std::uint32_t>(least);
      const std::uint32_t neighbour = all[i].neighbour;
      if (neighbour == kUnknown) {
        findNeighbour(row, all, count, i);
      } else if (neighbour == kNone) {
        row.forEach(1, [&](std::uint32_t /*leader*/) { all[i].stage = Stage::Closed; });
      } else {
        absorb(row, all, count, i, neighbour);
      }
    }
    publish(row, all, count);
  }

  HS_INLINE static Key keyOf(float distance, std::uint32_t i) {
    return Key{math::bitCast<std::uint32_t>(distance)} << 32 | i;
  }

  /// Into -pi to pi, from within one turn of that.
  HS_INLINE static float wrapped(float phi) {
    constexpr auto kHalfTurn = static_cast<float>(math::kPi);
    if (phi > kHalfTurn) return phi - 2 * kHalfTurn;
    return phi < -kHalfTurn ? phi + 2 * kHalfTurn : phi;
  }

  HS_INLINE static float separationOf(const Jet& a, const Jet& b) {
    const float dEta = a.eta - b.eta;
    const float dPhi = wrapped(a.phi - b.phi);
    return dEta * dEta + dPhi * dPhi;
  }

  HS_INLINE static void link(Cluster& cluster, std::uint32_t neighbour, float separation) {
    cluster.neighbour = neighbour;
    cluster.separation = separation;
    cluster.distance = separation / (cluster.sum.pt * cluster.sum.pt);
  }

  template <class Row>
  HS_DEVICE_INLINE void findNeighbour(const Row& row, Cluster* all, std::uint32_t count, std::uint32_t i) const {
    const Jet own = all[i].sum;
    const Key nearest = row.least(count, [&](std::uint32_t other) {
      return other != i && all[other].stage == Stage::Open ? keyOf(separationOf(own, all[other].sum), other) : kNoKey;
    });
    const float reach = cuts.radius * cuts.radius;
    const bool found = nearest < keyOf(reach, 0);
    row.forEach(1, [&](std::uint32_t /*leader*/) {
      link(all[i], found ? static_cast<std::uint32_t>(nearest) : kNone,
           found ? math::bitCast<float>(static_cast<std::uint32_t>(nearest >> 32)) : reach);
    });
  }

  template <class Row>
  HS_DEVICE_INLINE static void absorb(const Row& row, Cluster* all, std::uint32_t count, std::uint32_t i,
                                      std::uint32_t j) {
    const Jet a = all[i].sum;
    const Jet b = all[j].sum;
    const float share = b.pt / (a.pt + b.pt);
    const Jet sum{a.pt + b.pt, a.eta + share * (b.eta - a.eta), wrapped(a.phi + share * wrapped(b.phi - a.phi)),
                  a.tracks + b.tracks};
    row.forEach(count, [&](std::uint32_t k) {
      Cluster& cluster = all[k];
      if (k == i) cluster.sum = sum;
      if (k == j) cluster.stage = Stage::Absorbed;
      if (cluster.stage != Stage::Open) return;
      const float separation = separationOf(cluster.sum, sum);
      if (k != i && separation < cluster.separation) {
        link(cluster, i, separation);
      } else if (cluster.neighbour == i || cluster.neighbour == j) {
        link(cluster, kUnknown, 0);
      }
    });
  }

  template <class Row>
  HS_DEVICE_INLINE void publish(const Row& row, Cluster* all, std::uint32_t count) const {
    const auto bid = [&](std::uint32_t i) {
      const bool isJet = all[i].stage == Stage::Closed && all[i].sum.pt >= cuts.minJetPt;
      return isJet ? keyOf(all[i].sum.pt, i) ^ kDescending : kNoKey;
    };
    std::uint32_t found = 0;
    float sum = 0;
    for (Key hardest = row.least(count, bid); hardest != kNoKey; hardest = row.least(count, bid), ++found) {
      Cluster& cluster = all[static_cast<std::uint32_t>(hardest)];
      sum += cluster.sum.pt;
      row.forEach(1, [&](std::uint32_t /*leader*/) {
        jets.jets[found] = cluster.sum;
        cluster.stage = Stage::Absorbed;
      });
    }
    if (!row.leads()) return;
    jets.jets.resize(found);
    ht.sum[0] = sum;
  }
};

}  // namespace hitstream::pixel
