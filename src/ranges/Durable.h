#pragma once

// Files that outlast a crash of the machine. Every failure throws InputError.

#include <filesystem>
#include <string>
#include <string_view>

namespace hitstream {

/// Waits until a file's contents, or a directory's names, are on the disk.
void syncPath(const std::filesystem::path& path);

/// Gives a file or folder that is on the disk its name, and waits until that is too.
void renameDurably(const std::filesystem::path& from, const std::filesystem::path& to);

/// Writes a file in place, and does not wait for the disk.
void writeWhole(const std::filesystem::path& path, std::string_view text);

/// Empty if there is no such file.
std::string textIfAny(const std::filesystem::path& path);

}  // namespace hitstream
