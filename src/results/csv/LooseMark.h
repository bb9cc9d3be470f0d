#pragma once

// The file by which a folder of CSV tables says that it has only the loose tracks.

#include <filesystem>

namespace hitstream::results {

std::filesystem::path looseMarkIn(const std::filesystem::path& folder);
bool isMarkedLoose(const std::filesystem::path& folder);

/// Writes the mark, or removes that of earlier tables. Throws InputError.
void markLoose(const std::filesystem::path& folder, bool loose);

}  // namespace hitstream::results
