// The hitstream program: one subcommand for each job that is not reconstruction itself.

#include <CLI/CLI.hpp>

#include "base/Error.h"
#include "base/Log.h"
#include "base/Version.h"

int main(int argc, char** argv) {
  using namespace hitstream;
  try {
    CLI::App app("Tools for the data and results of Hitstream", "hitstream");
    app.set_version_flag("--version", fmt::format("Hitstream {}", version()));
    app.require_subcommand(1);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app.exit(request);
    }
    return 0;
  } catch (...) {
    printLine(describe(std::current_exception()));
    return 1;
  }
}
