#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

namespace hitstream {

/// The whole of a regular file. Throws InputError, naming the file and the cause.
std::vector<std::byte> readFile(const std::filesystem::path& path);

/// Makes a directory and its parents, if they are missing. Throws InputError.
void makeDirectory(const std::filesystem::path& path);

/// The directory that holds the running program.
std::filesystem::path programDirectory();

}  // namespace hitstream
