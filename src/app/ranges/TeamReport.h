#pragma once

// What rank 0 says about all ranks.

#include "app/ranges/Coordinator.h"
#include "app/run/Options.h"

namespace hitstream {

/// The sums over all ranks.
Resources resourcesOf(const Coordinator::State& state);

/// The ranks, a warning if one is short of cores, and the `Processing` line.
void announceTeam(const Options& options, const Coordinator::State& state, std::uint64_t events);

/// What each rank has done, for --stats.
void reportRanks(const Coordinator::State& state);

}  // namespace hitstream
