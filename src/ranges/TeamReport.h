#pragma once

// What rank 0 says about all ranks.

#include "hitstream/job/Options.h"
#include "hitstream/ranges/Coordinator.h"

namespace hitstream {

/// The sums over all ranks.
Resources resourcesOf(const Coordinator::State& state);

/// The ranks, a warning if one is short of cores, and the `Processing` line.
void announceTeam(const Options& options, const Coordinator::State& state, std::uint64_t events);

/// What each rank has done, for --stats.
void reportRanks(const Coordinator::State& state);

}  // namespace hitstream
