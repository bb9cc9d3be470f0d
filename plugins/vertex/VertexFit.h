#pragma once

// The sums over the tracks of one vertex. They run in track order, since the order decides the rounding.

#include <cstdint>
#include <span>

#include "hitstream/kernel/Math.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {

/// A track of a cluster.
struct alignas(16) Member {
  float z;
  float weight;
  float chi2;
  /// The cluster's vertex, the one that was split from it, or VertexTrack::kOutlier.
  std::int32_t vertex;
  float variance;
  float pt2;
  std::uint32_t index;  ///< among the selected tracks
  std::uint32_t padding;
};

struct SplitCuts {
  std::int32_t minNdof;
  float minChi2PerNdof;
  float minSeparation;  ///< the squared distance of the two halves over its variance
  std::uint32_t maxRounds;
};

/// Visits them in order. A GPU thread loads several at once, since it would otherwise wait for each.
template <class F>
HS_INLINE void forEachMember(std::span<const Member> members, F f) {
  std::size_t i = 0;
#ifdef __CUDA_ARCH__
  for (; i + 4 <= members.size(); i += 4) {
    const Member four[]{members[i], members[i + 1], members[i + 2], members[i + 3]};
    HS_UNROLL
    for (const Member& member : four) f(member);
  }
#pragma unroll 1
#endif
  for (; i < members.size(); ++i) f(members[i]);
}

/// Sets the z and weight of vertex `number` from its members. One with none keeps its z.
HS_INLINE void fitPosition(Vertex& vertex, std::int32_t number, std::span<const Member> members) {
  float weights = 0;
  float moments = 0;
  forEachMember(members, [&](const Member& member) {
    const bool mine = member.vertex == number;
    weights += mine ? member.weight : 0.F;
    moments += mine ? member.z * member.weight : 0.F;
  });
  vertex.weight = weights;
  if (weights > 0) vertex.z = moments / weights;
}

HS_INLINE void judge(Member& member, float vertexZ, float maxChi2) {
  const float distance = vertexZ - member.z;
  member.chi2 = distance * (distance / member.variance);
  if (member.chi2 > maxChi2) member.vertex = VertexTrack::kOutlier;
}

/// Completes the fit, from the members that judge() has left.
HS_INLINE void fitQuality(Vertex& vertex, std::int32_t number, std::span<const Member> members) {
  Vertex sums{vertex.z, vertex.weight, 0, -1, 0};
  forEachMember(members, [&](const Member& member) {
    const bool mine = member.vertex == number;
    sums.chi2 += mine ? member.chi2 : 0.F;
    sums.sumPt2 += mine ? member.pt2 : 0.F;
    sums.ndof += mine ? 1 : 0;
  });
  const float scaled = sums.weight * (static_cast<float>(sums.ndof) / sums.chi2);
  if (sums.ndof > 0 && math::isFinite(scaled)) sums.weight = scaled;
  vertex = sums;
}

/// Two means relative to the z of a vertex. Each member belongs to the nearer.
struct Division {
  float lower;
  float upper;

  HS_INLINE bool isLower(float offset) const { return math::abs(offset - lower) < math::abs(offset - upper); }
};

/// The two groups that one round of a split leaves.
struct Groups {
  float lowerWeight = 0;
  float upperWeight = 0;
  Division means{};
  /// Whether the round put a member in another group than the round before.
  bool moved = false;
};

/// Sums the groups that `division` makes, and compares them with those of `before`. Null divides at the vertex.
HS_INLINE Groups regroup(const Vertex& vertex, std::int32_t number, std::span<const Member> members,
                         const Division* division, const Division* before) {
  Groups groups;
  float lowerMoment = 0;
  float upperMoment = 0;
  forEachMember(members, [&](const Member& member) {
    const float offset = member.z - vertex.z;
    const float weight = member.vertex == number ? member.weight : 0.F;
    const bool lower = division == nullptr ? offset < 0 : division->isLower(offset);
    const bool wasLower = before == nullptr ? offset < 0 : before->isLower(offset);
    groups.moved |= (member.vertex == number) & (lower != wasLower);
    groups.lowerWeight += lower ? weight : 0.F;
    groups.upperWeight += lower ? 0.F : weight;
    lowerMoment += lower ? offset * weight : 0.F;
    upperMoment += lower ? 0.F : offset * weight;
  });
  groups.means = {lowerMoment / groups.lowerWeight, upperMoment / groups.upperWeight};
  return groups;
}

/// Divides the members in two by k-means. Returns whether the halves are far enough apart.
HS_INLINE bool trySplit(const Vertex& vertex, std::int32_t number, std::span<const Member> members,
                        const SplitCuts& cuts, Division& division) {
  if (vertex.ndof < cuts.minNdof || vertex.chi2 < cuts.minChi2PerNdof * static_cast<float>(vertex.ndof)) return false;
  Groups groups = regroup(vertex, number, members, nullptr, nullptr);
  Division before{};
  // One pass moves the members as the last round asks, and sums for the next. If none moves, the sums repeat.
  for (std::uint32_t round = 1; round < cuts.maxRounds && (round == 1 || groups.moved); ++round) {
    const Division last = groups.means;
    groups = round == 1 ? regroup(vertex, number, members, &last, nullptr)
                        : regroup(vertex, number, members, &last, &before);
    before = last;
  }
  division = groups.means;
  if (groups.lowerWeight == 0 || groups.upperWeight == 0) return false;
  const float gap = division.lower - division.upper;
  return gap * gap / (1.F / groups.lowerWeight + 1.F / groups.upperWeight) >= cuts.minSeparation;
}

}  // namespace hitstream::pixel
