#pragma once

// The files that a job reads and writes, as far as the shipped types of module go.

#include <filesystem>
#include <string>
#include <vector>

#include "hitstream/framework/ModuleConfig.h"
#include "hitstream/job/Options.h"

namespace hitstream {

class Registry;
struct Declarations;

/// An output would replace an input or another output. Nothing may be written after it.
class FileClash : public InputError {
 public:
  using InputError::InputError;
};

/// Throws FileClash. It looks only at the flags, so it serves before there is a job.
void refuseFileClashes(const Options& options);

/// The same for the flags and all modules.
void refuseFileClashes(const Options& options, const Registry& registry, const Job& job);

struct ModuleFiles {
  /// Those whose contents decide the results.
  std::vector<std::filesystem::path> inputs;
  std::vector<std::filesystem::path> outputs;
};

ModuleFiles filesOf(const Declarations& module);

/// The path of each conditions file that a module reads, one a line.
std::string conditionsFilesOf(const Job& job);

}  // namespace hitstream
