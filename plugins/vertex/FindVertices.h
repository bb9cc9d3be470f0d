#pragma once

#include <cstdint>

#include "Clustering.h"
#include "VertexFit.h"
#include "hitstream/kernel/Kernel.h"
#include "hitstream/tracker/Tracks.h"

namespace hitstream::pixel {

struct VertexCuts {
  std::uint32_t minHits;
  float minPt;
  ClusteringCuts clustering;
  float firstMaxChi2;
  float secondMaxChi2;
  SplitCuts split;
};

/// The members of a vertex lie among those of the cluster that it comes from.
struct VertexWork {
  std::uint32_t firstMember;
  std::uint32_t members;
  float firstFitZ;
  /// The number of the vertex that is split from this one, or 0.
  std::int32_t offspring;
  Division division;
};

/// The whole vertex finder. Its few hundred tracks are work for one block, which spares it all further launches.
struct FindVertices {
  static constexpr const char* kName = "FindVertices";
  static constexpr unsigned kThreads = 256;
  /// Keeps the weights finite, in cm^2.
  static constexpr float kLeastVariance = 1e-12F;

  Tracks tracks;
  VertexCuts cuts;
  Vertices result;
  Room room;
  // Work space, with room.size elements each. There are no more vertices than tracks.
  Span<BeamTrack> selected;
  Span<BinnedTrack> binned;
  Span<std::uint32_t> parents;
  Span<std::uint8_t> dense;
  Span<std::uint32_t> scratch;
  Span<Member> members;
  Span<VertexWork> work;
  /// Starts as 0.
  Span<std::uint32_t> memberCount;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  /// `bins` is work space of Clustering::kBins.
  template <class Team>
  HS_DEVICE_INLINE void run(Team team, const KernelContext& context, std::uint32_t* bins) const {
    const std::uint32_t size = select(team);
    if (size > room.size) {
      if (team.leads()) context.overflow(room, size);
      return;
    }
    Clustering{cuts.clustering, {selected.data(), size}, binned, parents, dense, bins}.run(team);
    const std::uint32_t clusters = gatherMembers(team, size);
    fit(team, clusters, cuts.firstMaxChi2, false);
    const std::uint32_t vertices = split(team, clusters);
    fit(team, vertices, cuts.secondMaxChi2, true);

    team.forEach(memberCount[0], [&](std::uint32_t i) { result.tracks[members[i].index].vertex = members[i].vertex; });
    team.forEach(vertices, [&](std::uint32_t v) { result.rank(v, vertices); });
    if (team.leads()) {
      result.vertices.resize(vertices);
      result.tracks.resize(size);
    }
  }

 private:
  template <class Team>
  HS_DEVICE_INLINE std::uint32_t select(Team team) const {
    const std::uint32_t size = team.template select<4>(
        tracks.size(), [&](std::uint32_t track) { return tracks.passes(track, cuts.minHits, cuts.minPt); },
        [&](std::uint32_t track, std::uint32_t rank) {
          if (rank < room.size) scratch[rank] = track;
        });
    team.forEach(math::min(size, room.size), [&](std::uint32_t i) {
      const TrackFit& fit = tracks.fits[tracks.statuses[scratch[i]].fit()];
      selected[i] = {fit.zip, math::max(kLeastVariance, fit.zipVariance), fit.pt() * fit.pt(), scratch[i]};
    });
    return size;
  }

  /// Numbers the clusters and lists the tracks of each, in order. Returns the number of clusters.
  template <class Team>
  HS_DEVICE_INLINE std::uint32_t gatherMembers(Team team, std::uint32_t size) const {
    const std::uint32_t clusters = team.select(
        size, [&](std::uint32_t i) { return parents[i] == i && dense[i] != 0; },
        [&](std::uint32_t root, std::uint32_t v) {
          scratch[root] = v;
          work[v] = {};
          result.vertices[v] = {};
        });
    team.forEach(size, [&](std::uint32_t i) {
      std::uint32_t root = i;
      while (parents[root] != root) root = parents[root];
      const bool noise = dense[root] == 0;
      result.tracks[i] = {selected[i].track, noise ? VertexTrack::kNoise : static_cast<std::int32_t>(scratch[root])};
      // The bins have done their job, so this field can hold the order of arrival.
      if (!noise) binned[i].index = atomic::add(work[scratch[root]].members, 1U);
    });
    team.forEach(clusters,
                 [&](std::uint32_t v) { work[v].firstMember = atomic::add(memberCount[0], work[v].members); });
    team.forEach(size, [&](std::uint32_t i) {
      const std::int32_t v = result.tracks[i].vertex;
      if (v >= 0) scratch[work[v].firstMember + binned[i].index] = i;
    });
    team.forEach(memberCount[0], [&](std::uint32_t arrival) {
      const std::uint32_t i = scratch[arrival];
      const std::int32_t v = result.tracks[i].vertex;
      const std::uint32_t first = work[v].firstMember;
      std::uint32_t place = first;
      for (const std::uint32_t other : Span<const std::uint32_t>(&scratch[first], work[v].members)) {
        place += other < i ? 1 : 0;
      }
      const BeamTrack track = selected[i];
      members[place] = {track.z, 1.F / track.variance, 0, v, track.variance, track.pt2, i, 0};
    });
    return clusters;
  }

  HS_INLINE Span<const Member> membersOf(std::uint32_t v) const {
    return {&members[work[v].firstMember], work[v].members};
  }

  template <class Team>
  HS_DEVICE_INLINE void fit(Team team, std::uint32_t vertices, float maxChi2, bool second) const {
    team.forEach(vertices,
                 [&](std::uint32_t v) { fitPosition(result.vertices[v], static_cast<std::int32_t>(v), membersOf(v)); });
    team.forEach(memberCount[0], [&](std::uint32_t i) {
      if (members[i].vertex >= 0) judge(members[i], result.vertices[members[i].vertex].z, maxChi2);
    });
    team.forEach(vertices, [&](std::uint32_t v) {
      Vertex& vertex = result.vertices[v];
      fitQuality(vertex, static_cast<std::int32_t>(v), membersOf(v));
      if (!second) work[v].firstFitZ = vertex.z;
      if (vertex.ndof < 0) vertex.z = work[v].firstFitZ;
    });
  }

  /// Returns the new number of vertices.
  template <class Team>
  HS_DEVICE_INLINE std::uint32_t split(Team team, std::uint32_t clusters) const {
    const std::uint32_t splits = team.select(
        clusters,
        [&](std::uint32_t v) {
          const Vertex vertex = result.vertices[v];
          Division division{};
          const bool apart = trySplit(vertex, static_cast<std::int32_t>(v), membersOf(v), cuts.split, division);
          work[v].division = division;
          return apart;
        },
        [&](std::uint32_t v, std::uint32_t rank) {
          work[clusters + rank] = work[v];
          result.vertices[clusters + rank] = result.vertices[v];
          work[v].offspring = static_cast<std::int32_t>(clusters + rank);
        });
    team.forEach(memberCount[0], [&](std::uint32_t i) {
      Member& member = members[i];
      if (member.vertex < 0) return;
      const VertexWork& parent = work[member.vertex];
      if (parent.offspring != 0 && !parent.division.isLower(member.z - parent.firstFitZ)) {
        member.vertex = parent.offspring;
      }
    });
    return clusters + splits;
  }
};

}  // namespace hitstream::pixel
