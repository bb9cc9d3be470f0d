#pragma once

#include <cstdint>
#include <string>

#include "hitstream/results/Tables.h"

namespace hitstream::results {

/// The first line of the table's CSV file.
std::string csvHeaderOf(const TableInfo& table);

/// A real number gets the fewest digits that read back exactly.
std::string csvRowsOf(std::uint64_t event, const Table& table, std::string text = {});

}  // namespace hitstream::results
