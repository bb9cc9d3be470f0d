#pragma once

#include <cstdint>
#include <span>

#include "Clustering.h"
#include "NearMemory.h"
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

/// Marks the tracks that FindVertices is to use, for an event with too many for one block to look through.
struct MarkTracks {
  static constexpr const char* kName = "MarkTracks";
  static constexpr unsigned kThreads = 256;
  static constexpr unsigned kBlocks = 32;

  Tracks tracks;
  VertexCuts cuts;
  Span<std::uint8_t> marks;

  HS_DEVICE void onDevice(const KernelContext& context) const;
};

/// The whole vertex finder. Its few hundred tracks are work for one block, which spares it all further launches.
struct FindVertices {
  static constexpr const char* kName = "FindVertices";
  static constexpr unsigned kThreads = 640;
  /// Keeps the weights finite, in cm^2.
  static constexpr float kLeastVariance = 1e-12F;

  /// Each array has room.size elements. There are no more vertices than tracks.
  struct Arrays {
    BinnedTrack* binned;
    std::uint32_t* parents;
    std::uint8_t* dense;
    std::uint32_t* scratch;
    Member* members;
    VertexWork* work;
    Vertex* vertices;
  };

  Tracks tracks;
  VertexCuts cuts;
  /// Those of MarkTracks, or none.
  Span<const std::uint8_t> marks;
  Vertices result;
  Room room;
  Span<BeamTrack> selected;
  /// For whatever NearMemory has no room for. Its vertices are those of the result.
  Arrays far;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  /// `bins` is work space of Clustering::kBins.
  template <class Team>
  HS_DEVICE_INLINE void run(Team team, const KernelContext& context, std::uint32_t* bins, NearMemory near) const {
    const std::uint32_t size = select(team);
    if (size > room.size) {
      if (team.leads()) context.overflow(room, size);
      return;
    }
    Arrays arrays{near.take(size, far.binned),
                  near.take(size, far.parents),
                  near.take(size, far.dense),
                  near.take(size, far.scratch),
                  nullptr,
                  nullptr,
                  nullptr};
    Clustering{cuts.clustering, {selected.data(), size}, arrays.binned, arrays.parents, arrays.dense, bins}.run(team);
    const std::uint32_t clusters = team.select(
        size, [&](std::uint32_t i) { return arrays.parents[i] == i && arrays.dense[i] != 0; },
        [&](std::uint32_t root, std::uint32_t v) { arrays.scratch[root] = v; });
    // Each can be split once.
    arrays.work = near.take(2 * clusters, far.work);
    arrays.vertices = near.take(2 * clusters, far.vertices);
    const std::uint32_t members = countMembers(team, arrays, size, clusters, bins[0]);
    arrays.members = near.take(members, far.members);
    gatherMembers(team, arrays, size, members);

    fit(team, arrays, members, clusters, cuts.firstMaxChi2, false);
    const std::uint32_t vertices = split(team, arrays, members, clusters);
    fit(team, arrays, members, vertices, cuts.secondMaxChi2, true);

    team.forEach(members,
                 [&](std::uint32_t i) { result.tracks[arrays.members[i].index].vertex = arrays.members[i].vertex; });
    team.forEach(vertices, [&](std::uint32_t v) { result.vertices[v] = arrays.vertices[v]; });
    team.forEach(vertices, [&](std::uint32_t v) { result.rank(v, vertices); });
    if (team.leads()) {
      result.vertices.resize(vertices);
      result.tracks.resize(size);
    }
  }

 private:
  template <class Team>
  HS_DEVICE_INLINE std::uint32_t select(Team team) const {
    const auto marked = [&](std::uint32_t track) { return marks[track] != 0; };
    const auto passes = [&](std::uint32_t track) { return tracks.passes(track, cuts.minHits, cuts.minPt); };
    const auto keep = [&](std::uint32_t track, std::uint32_t rank) {
      if (rank < room.size) selected[rank].track = track;
    };
    const std::uint32_t size = marks.size() != 0 ? team.template select<8>(tracks.size(), marked, keep)
                                                 : team.template select<4>(tracks.size(), passes, keep);
    team.forEach(math::min(size, room.size), [&](std::uint32_t i) {
      const std::uint32_t track = selected[i].track;
      const TrackFit& fit = tracks.fits[tracks.statuses[track].fit()];
      selected[i] = {fit.zip, math::max(kLeastVariance, fit.zipVariance), fit.pt() * fit.pt(), track};
    });
    return size;
  }

  /// Finds the cluster of each track, and where the members of each cluster go. Returns the number of all members.
  /// arrays.scratch holds the number of each root's cluster, and `total` is work space.
  ///
  /// The bins have done their job, so each BinnedTrack is left with a track's order of arrival in its cluster, as
  /// `index`, and the number of that cluster, as `density`.
  template <class Team>
  HS_DEVICE_INLINE std::uint32_t countMembers(Team team, const Arrays& arrays, std::uint32_t size,
                                              std::uint32_t clusters, std::uint32_t& total) const {
    if (team.leads()) total = 0;
    team.forEach(clusters, [&](std::uint32_t v) {
      arrays.work[v] = {};
      arrays.vertices[v] = {};
    });
    team.forEach(size, [&](std::uint32_t i) {
      const std::uint32_t track = selected[i].track;
      std::uint32_t root = i;
      while (arrays.parents[root] != root) root = arrays.parents[root];
      const std::int32_t v =
          arrays.dense[root] == 0 ? VertexTrack::kNoise : static_cast<std::int32_t>(arrays.scratch[root]);
      arrays.binned[i].density = static_cast<std::uint32_t>(v);
      if (v >= 0) arrays.binned[i].index = atomic::add(arrays.work[v].members, 1U);
      result.tracks[i] = {track, v};
    });
    team.forEach(clusters,
                 [&](std::uint32_t v) { arrays.work[v].firstMember = atomic::add(total, arrays.work[v].members); });
    return total;
  }

  /// Lists the tracks of each cluster, in order.
  template <class Team>
  HS_DEVICE_INLINE void gatherMembers(Team team, const Arrays& arrays, std::uint32_t size,
                                      std::uint32_t members) const {
    const auto clusterOf = [&](std::uint32_t i) { return static_cast<std::int32_t>(arrays.binned[i].density); };
    team.forEach(size, [&](std::uint32_t i) {
      if (clusterOf(i) >= 0) arrays.scratch[arrays.work[clusterOf(i)].firstMember + arrays.binned[i].index] = i;
    });
    team.forEach(members, [&](std::uint32_t arrival) {
      const std::uint32_t i = arrays.scratch[arrival];
      const BeamTrack track = selected[i];
      const VertexWork& work = arrays.work[clusterOf(i)];
      std::uint32_t place = work.firstMember;
      for (const std::uint32_t other : std::span(arrays.scratch + work.firstMember, work.members))
        place += other < i ? 1 : 0;
      arrays.members[place] = {track.z, 1.F / track.variance, 0, clusterOf(i), track.variance, track.pt2, i, 0};
    });
  }

  static HS_INLINE std::span<const Member> membersOf(const Arrays& arrays, std::uint32_t v) {
    return {arrays.members + arrays.work[v].firstMember, arrays.work[v].members};
  }

  template <class Team>
  static HS_DEVICE_INLINE void fit(Team team, const Arrays& arrays, std::uint32_t members, std::uint32_t vertices,
                                   float maxChi2, bool second) {
    team.forEach(vertices, [&](std::uint32_t v) {
      fitPosition(arrays.vertices[v], static_cast<std::int32_t>(v), membersOf(arrays, v));
    });
    team.forEach(members, [&](std::uint32_t i) {
      Member& member = arrays.members[i];
      if (member.vertex >= 0) judge(member, arrays.vertices[member.vertex].z, maxChi2);
    });
    team.forEach(vertices, [&](std::uint32_t v) {
      Vertex& vertex = arrays.vertices[v];
      fitQuality(vertex, static_cast<std::int32_t>(v), membersOf(arrays, v));
      if (!second) arrays.work[v].firstFitZ = vertex.z;
      if (vertex.ndof < 0) vertex.z = arrays.work[v].firstFitZ;
    });
  }

  /// Returns the new number of vertices.
  template <class Team>
  HS_DEVICE_INLINE std::uint32_t split(Team team, const Arrays& arrays, std::uint32_t members,
                                       std::uint32_t clusters) const {
    const std::uint32_t splits = team.select(
        clusters,
        [&](std::uint32_t v) {
          const Vertex vertex = arrays.vertices[v];
          Division division{};
          const bool apart = trySplit(vertex, static_cast<std::int32_t>(v), membersOf(arrays, v), cuts.split, division);
          arrays.work[v].division = division;
          return apart;
        },
        [&](std::uint32_t v, std::uint32_t rank) {
          arrays.work[clusters + rank] = arrays.work[v];
          arrays.vertices[clusters + rank] = arrays.vertices[v];
          arrays.work[v].offspring = static_cast<std::int32_t>(clusters + rank);
        });
    team.forEach(members, [&](std::uint32_t i) {
      Member& member = arrays.members[i];
      if (member.vertex < 0) return;
      const VertexWork& parent = arrays.work[member.vertex];
      if (parent.offspring != 0 && !parent.division.isLower(member.z - parent.firstFitZ)) {
        member.vertex = parent.offspring;
      }
    });
    return clusters + splits;
  }
};

}  // namespace hitstream::pixel
