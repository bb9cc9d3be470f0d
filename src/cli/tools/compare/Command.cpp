// hitstream compare A B

#include <CLI/CLI.hpp>

#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/Subcommand.h"
#include "hitstream/cli/tools/compare/Comparison.h"

namespace hitstream::compare {
namespace {

struct Arguments {
  std::string a;
  std::string b;
  Options options;
};

/// CLI11's own range check lets "nan" through.
CLI::Validator fromZeroTo(double limit, const std::string& expected) {
  return {[=](const std::string& text) {
            double value = 0;
            const bool valid = CLI::detail::lexical_cast(text, value) && value >= 0 && value <= limit;
            return valid ? "" : fmt::format("'{}' is not {}", text, expected);
          },
          ""};
}

void declareOptions(CLI::App& command, Options& options) {
  const auto size = fromZeroTo(std::numeric_limits<double>::max(), "a number of at least 0");
  const auto fraction = fromZeroTo(1, "a fraction from 0 to 1");
  const auto add = [&](const char* flag, auto& value, const CLI::Validator& range, const char* help) {
    command.add_option(flag, value, help)->check(range)->capture_default_str();
  };
  add("--hitTolerance", options.hitTolerance, size, "Largest shift of a hit's coordinate, in micrometres");
  add("--ntupletFraction", options.ntupletFraction, fraction, "Least share of ntuplets with the same hits and quality");
  add("--fitTolerance", options.fitTolerance, size, "Largest shift of a track parameter, in units of its error");
  add("--vertexTolerance", options.vertexTolerance, size, "Largest shift of a vertex, in micrometres");
  add("--vertexFraction", options.vertexFraction, fraction, "Least share of vertices that agree");
  add("--relativeTolerance", options.relativeTolerance, size, "Largest relative change of variances, chi2 and sums");
  add("--histogramTolerance", options.histogramTolerance, fraction, "Largest share of entries in other bins");
  add("--show", options.show, size, "How many differences to print for each check");
  command.add_flag("--allowMissing", options.allowMissing, "Leave out a table that A or B lacks, instead of failing");
  command
      .add_option_function<std::string>(
          "--tracks", [&options](const std::string& tracks) { options.onlyLoose = tracks == "loose"; },
          "The tracks to compare; loose ones if either side has no others")
      ->check(CLI::IsMember({"all", "loose"}));
}

Subcommand::Action declare(CLI::App& command) {
  const auto arguments = std::make_shared<Arguments>();
  command.add_option("A", arguments->a, "An HDF5 result file, or a folder of CSV tables, plain or gzipped")->required();
  command.add_option("B", arguments->b, "The file or folder to compare it with")->required();
  declareOptions(command, arguments->options);
  return [arguments] {
    const auto a = openResults(arguments->a);
    const auto b = openResults(arguments->b);
    report("A: {}\nB: {}", arguments->a, arguments->b);
    return compareResults(*a, *b, arguments->options) ? 0 : 1;
  };
}

const Subcommand kCompare("compare", "Compare two sets of results, track by track", &declare);

}  // namespace
}  // namespace hitstream::compare
