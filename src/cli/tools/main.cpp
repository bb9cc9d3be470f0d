// The hitstream program: one subcommand for each job that is not reconstruction itself.

#include <CLI/CLI.hpp>

#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/base/Version.h"
#include "hitstream/cli/tools/Subcommand.h"

namespace hitstream {
namespace {

int run(int argc, char** argv) {
  CLI::App app("Tools for the data and results of Hitstream", "hitstream");
  app.set_version_flag("--version", fmt::format("Hitstream {}", version()));
  // With a minimum of one, CLI11 would not name a misspelt subcommand.
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Subcommand::Action> actions;
  for (const Subcommand* subcommand : Subcommand::all()) {
    CLI::App* command = app.add_subcommand(subcommand->name(), subcommand->summary());
    actions[command] = subcommand->declare(*command);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError("{} (see --help)", error.what());
  }
  if (app.get_subcommands().empty()) throw InputError("a subcommand is required\n{}", app.help());
  return actions.at(app.get_subcommands().front())();
}

}  // namespace
}  // namespace hitstream

int main(int argc, char** argv) {
  try {
    return hitstream::run(argc, argv);
  } catch (...) {
    hitstream::printLine(hitstream::describe(std::current_exception()));
    return 1;
  }
}
