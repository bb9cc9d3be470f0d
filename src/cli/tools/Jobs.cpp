// The subcommands that show what jobs are made of.

#include <CLI/CLI.hpp>
#include <memory>

#include "hitstream/base/Log.h"
#include "hitstream/cli/Options.h"
#include "hitstream/cli/tools/Subcommand.h"
#include "hitstream/job/Job.h"
#include "hitstream/job/detail/Assembly.h"
#include "hitstream/job/detail/JobText.h"

namespace hitstream {
namespace {

Subcommand::Action declareModules(CLI::App& command) {
  const auto types = std::make_shared<std::vector<std::string>>();
  const auto folders = std::make_shared<std::vector<std::string>>();
  command.add_option("TYPE", *types, "The types to show (default: all)")->type_name("");
  command.add_option("--plugins", *folders, "Also load the plugins in this directory")
      ->allow_extra_args(false)
      ->type_name("DIR");
  return [types, folders] {
    Registry registry;
    job::loadPlugins(registry, *folders);
    if (types->empty()) {
      for (const auto& entry : registry.entries()) types->push_back(entry.first);
    }
    for (const std::string& type : *types) printLine(job::describeType(registry, type));
    return 0;
  };
}

Subcommand::Action declareGraph(CLI::App& command) {
  command.allow_extras();
  command.footer(
      "It takes a job file, and the options of cuda that shape a job, such as --config, --set and --csv:\n"
      "  hitstream graph quadruplets --validation | dot -Tsvg > job.svg");
  return [&command] {
    const std::vector<std::string> words = command.remaining();
    std::vector<const char*> arguments{"hitstream"};
    if (!words.empty() && !words.front().starts_with('-')) arguments.push_back("--config");
    for (const std::string& word : words) arguments.push_back(word.c_str());
    const auto options = parseOptions(Program::Cuda, static_cast<int>(arguments.size()), arguments.data());
    if (!options) return 0;
    job::Job job(options->job);
    printLine(job::graphOf(job.plan()));
    return 0;
  };
}

const Subcommand kModules("modules", "List the types of module, with their inputs, outputs and parameters",
                          &declareModules);
const Subcommand kGraph("graph", "Print the data flow of a job for Graphviz", &declareGraph);

}  // namespace
}  // namespace hitstream
