#pragma once

#include <functional>
#include <vector>

// CLI11 is slow to compile, so only the files that declare options include it.
namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace hitstream {

/// One job of the hitstream program. Each has a file of its own, listed in CMakeLists.txt, that ends with:
///
///   const Subcommand kCompare("compare", "Compare two sets of results", &declare);
class Subcommand {
 public:
  /// Does the job, once the command line is parsed, and returns the exit status. It may throw.
  using Action = std::function<int()>;
  /// Adds the subcommand's options to `command`. The action that it returns owns the variables that they fill.
  using Declare = Action (*)(CLI::App& command);

  Subcommand(const char* name, const char* summary, Declare declaration) noexcept;

  /// Every subcommand in the program, by name.
  static std::vector<const Subcommand*> all();

  const char* name() const { return name_; }
  const char* summary() const { return summary_; }
  Action declare(CLI::App& command) const { return declare_(command); }

 private:
  const char* name_;
  const char* summary_;
  Declare declare_;
  const Subcommand* previous_;
};

}  // namespace hitstream
