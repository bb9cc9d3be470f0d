#pragma once

// What rank 0 says about all ranks.

#include "hitstream/ranges/Coordinator.h"

namespace hitstream {

/// The sums over all ranks.
Resources resourcesOf(const Coordinator::State& state);

/// The ranks, a warning if one is short of cores, and the `Processing` line.
void announceRanks(bool mpi, const Coordinator::State& state, std::uint64_t events, std::uint64_t warmUpEvents);

/// What each rank has done, for --stats.
void reportRanks(const Coordinator::State& state);

}  // namespace hitstream
