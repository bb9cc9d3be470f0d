// The CPU's traversals of the stages that follow the links of the graph.

#include <array>

#include "Clean.h"
#include "Fishbone.h"
#include "Paths.h"
#include "kernel/Team.h"

namespace hitstream::pixel {

void LinkDoublets::onHost(const KernelContext& context) const {
  const Graph local = graph;
  for (std::uint32_t i = 0, size = graph.links.size(); i < size && context.status->overflowed == 0; ++i) {
    const std::uint32_t from = local.intern(context, 2 * i);
    local.link(i, from, local.intern(context, 2 * i + 1));
  }
}

void Fishbone::onHost(const KernelContext& context) const {
  const Fishbone local = *this;
  for (std::uint32_t place = 0, places = graph.places(); place < places; ++place) local.judge(context, place);
}

void CountPaths::onHost(const KernelContext& context) const {
  const CountPaths local = *this;
  for (std::uint32_t place = 0, places = paths.graph.places(); place < places; ++place) local.count(context, place);
}

void EmitPaths::onHost(const KernelContext& context) const {
  const EmitPaths local = *this;
  std::array<std::uint32_t, kBuckets> firstOfBucket{};
  const auto pathsIn = [&](unsigned bucket) { return paths.buckets.paths[bucket]; };
  if (!makeRoom(context, HostTeam{}.starts<kBuckets>(firstOfBucket.data(), pathsIn), true)) return;
  for (std::uint32_t i = 0, size = paths.starts.size(); i < size; ++i) local.emit(i, firstOfBucket.data());
}

void Clean::onHost(const KernelContext& /*context*/) const { run(HostTeam{}); }

}  // namespace hitstream::pixel
