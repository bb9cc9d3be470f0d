#pragma once

// How this process was started: alone, or as a rank.

#include <memory>
#include <string>

#include "hitstream/ranges/Network.h"

namespace hitstream {

/// Loads the MPI library and joins the other ranks. Throws InputError if MPI is missing, or is not the launcher's.
std::unique_ptr<Network> joinMpi();

/// For a job without --mpi: warns if a launcher has started several copies of it.
void warnOfOtherRanks();

std::string hostName();

}  // namespace hitstream
