// hitstream inspect PATH

#include <CLI/CLI.hpp>

#include "hitstream/cli/tools/Subcommand.h"
#include "hitstream/cli/tools/inspect/Inspect.h"
#include "hitstream/results/hdf5/ResultReader.h"

namespace hitstream::inspect {
namespace {

struct Arguments {
  std::string path;
  bool job = false;
};

int run(const Arguments& arguments) {
  if (arguments.job) {
    printLine(results::ResultReader(arguments.path).provenance().repeatableJob());
    return 0;
  }
  Findings findings;
  std::error_code ignored;
  if (std::filesystem::is_directory(arguments.path, ignored)) {
    inspectDataDirectory(arguments.path, findings);
  } else {
    inspectResultFile(arguments.path, findings);
  }
  if (findings.faults() == 0) {
    printLine("No fault found");
    return 0;
  }
  report("FAILED: {} {} found", findings.faults(), findings.faults() == 1 ? "fault" : "faults");
  return 1;
}

Subcommand::Action declare(CLI::App& command) {
  const auto arguments = std::make_shared<Arguments>();
  command.add_option("PATH", arguments->path, "A data directory, or an HDF5 result file")->required();
  command.add_flag("--job", arguments->job, "Only print the job that wrote a result file");
  return [arguments] { return run(*arguments); };
}

const Subcommand kInspect("inspect", "Summarise a data directory or result file, and say what is wrong with it",
                          &declare);

}  // namespace
}  // namespace hitstream::inspect
