#pragma once

#include <filesystem>
#include <vector>

#include "hitstream/phase1/ExpectedCounts.h"

namespace hitstream::generator {

/// Reads a table with the columns event, modules, digis, clusters, tracks and vertices, and a row for each event, in
/// order from 1. Throws InputError.
std::vector<pixel::EventCounts> readCountsTable(const std::filesystem::path& path);

}  // namespace hitstream::generator
