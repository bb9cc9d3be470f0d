#pragma once

#include <filesystem>
#include <vector>

namespace hitstream::merge {

struct Request {
  std::filesystem::path output;
  /// At least one, and all of one kind.
  std::vector<std::filesystem::path> inputs;
  bool overwrite = false;
  bool refuseGaps = false;
};

// Each writes the whole output or nothing, and throws InputError.
void mergeResultFiles(const Request& request);
void mergeHistogramFiles(const Request& request);
void mergeCsvFolders(const Request& request);
void mergeSkims(const Request& request);

/// Throws InputError if `file` is one of `inputs`, or exists and may not be replaced.
void checkOutputFile(const std::filesystem::path& file, const std::vector<std::filesystem::path>& inputs,
                     bool overwrite);

}  // namespace hitstream::merge
