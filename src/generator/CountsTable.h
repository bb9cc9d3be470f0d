#pragma once

#include <filesystem>
#include <vector>

#include "hitstream/phase1/ExpectedCounts.h"

namespace hitstream::generator {

/// Reads a text file with the line "event,modules,digis,clusters,tracks,vertices" and then a line for each event, in
/// order from 1. Empty lines, and those that start with '#', are skipped. Throws InputError.
std::vector<pixel::EventCounts> readCountsTable(const std::filesystem::path& path);

}  // namespace hitstream::generator
