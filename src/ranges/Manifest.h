#pragma once

// What a job in ranges is known by.

#include <filesystem>
#include <string>
#include <vector>

#include "hitstream/job/Job.h"
#include "hitstream/ranges/RangedJob.h"

namespace hitstream {

/// All that decides what the ranges of a job hold, as lines of `key = value`: the modules with their parameters, and
/// checksums of the files that they read. Threads, devices and the places of outputs are left out. Throws InputError
/// if an input is a pipe.
std::string manifestOf(job::Job& job, const RangeOptions& options);

/// Says in words where two manifests first differ. Empty if they do not.
std::string firstDifference(const std::string& recorded, const std::string& present);

/// Absolute, without following links, which may differ between machines, and without a separator at the end.
std::filesystem::path wholePath(const std::filesystem::path& path);

/// The absolute path of each file that the job may write.
std::vector<std::filesystem::path> outputsOf(job::Job& job);

/// That of --checkpoint; or else beside the first file of results; or else named after the manifest. It is absolute.
std::filesystem::path workDirectoryOf(job::Job& job, const RangeOptions& options, const std::string& manifest);

}  // namespace hitstream
