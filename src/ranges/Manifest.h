#pragma once

// What a job in ranges is known by.

#include <filesystem>
#include <string>
#include <vector>

#include "hitstream/job/Assembly.h"

namespace hitstream {

/// All that decides what the ranges of a job hold, as lines of `key = value`: the modules with their parameters, and
/// checksums of the files that they read. Threads, devices and the places of outputs are left out. Throws InputError
/// if an input is a pipe.
std::string manifestOf(const Options& options, const Registry& registry, const AssembledJob& job);

/// Says in words where two manifests first differ. Empty if they do not.
std::string firstDifference(const std::string& recorded, const std::string& present);

/// The absolute path of each file that the job may write.
std::vector<std::filesystem::path> outputsOf(const Options& options, const Registry& registry, const Job& job);

/// That of --checkpoint; or else beside the first table of results; or else named after the manifest. It is absolute.
std::filesystem::path workDirectoryOf(const Options& options, const Registry& registry, const Job& job,
                                      const std::string& manifest);

}  // namespace hitstream
