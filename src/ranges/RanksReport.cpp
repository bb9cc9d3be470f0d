#include "hitstream/ranges/RanksReport.h"

#include <algorithm>

#include "hitstream/base/Log.h"
#include "hitstream/job/detail/Report.h"

namespace hitstream {
namespace {

/// The polling thread spins while a GPU works.
unsigned busyThreadsOf(const Resources& resources) { return resources.threads + (resources.gpus != 0 ? 1 : 0); }

void warnOfFewCores(const std::vector<Coordinator::Rank>& ranks) {
  const auto cramped = std::ranges::find_if(
      ranks, [](const Coordinator::Rank& rank) { return busyThreadsOf(rank.resources) > rank.resources.cores; });
  if (cramped == ranks.end()) return;
  logWarning(
      "rank {} on {} keeps {} threads busy, but may use only {} of the cores; try mpirun --bind-to none, or "
      "srun --cpus-per-task",
      cramped - ranks.begin(), cramped->host, busyThreadsOf(cramped->resources), cramped->resources.cores);
}

}  // namespace

Resources resourcesOf(const Coordinator::State& state) {
  Resources all;
  for (const Coordinator::Rank& rank : state.ranks) {
    all.threads += rank.resources.threads;
    all.inFlight += rank.resources.inFlight;
  }
  return all;
}

void announceRanks(bool mpi, const Coordinator::State& state, std::uint64_t events, std::uint64_t warmUpEvents) {
  if (mpi) {
    std::set<std::string> hosts;
    for (const Coordinator::Rank& rank : state.ranks) hosts.insert(rank.host);
    report("Running {} ranks on {} machines", state.ranks.size(), hosts.size());
    warnOfFewCores(state.ranks);
  }
  const Resources all = resourcesOf(state);
  job::reportStart(fmt::format("{} events", events), warmUpEvents, all.inFlight, all.threads);
}

void reportRanks(const Coordinator::State& state) {
  report("{:<24} {:>5} {:>8} {:>12} {:>8} {:>10}", "Rank", "GPUs", "threads", "events", "ranges", "busy, s");
  for (std::size_t i = 0; i < state.ranks.size(); ++i) {
    const Coordinator::Rank& rank = state.ranks[i];
    report("  {:<22} {:5} {:8} {:12} {:8} {:10.3f}", fmt::format("{} on {}", i, rank.host), rank.resources.gpus,
           rank.resources.threads, rank.events, rank.ranges, rank.busySeconds);
  }
}

}  // namespace hitstream
