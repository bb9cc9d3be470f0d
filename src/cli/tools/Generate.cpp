// hitstream generate: writes a data directory of simulated events.

#include "hitstream/generator/Generate.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <chrono>

#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/Subcommand.h"
#include "hitstream/generator/CountsTable.h"

namespace hitstream {
namespace {
namespace fs = std::filesystem;

struct GenerateOptions {
  generator::GeneratorJob job;
  std::optional<fs::path> expectedFrom;
  bool noExpected = false;
  bool noTruth = false;
};

/// CLI11 would wrap a negative number round, read 010 as octal, and take an empty value for 0.
template <class T>
void addNumber(CLI::App& command, const std::string& name, T& value, const std::string& help) {
  const auto parse = [&value, name](const std::string& text) {
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error == std::errc::result_out_of_range) throw InputError("{} {} is out of range", name, text);
    if (error != std::errc{} || stop != end) {
      throw InputError("{} needs {}, not '{}'", name, std::is_integral_v<T> ? "a whole number from 0 up" : "a number",
                       text);
    }
  };
  command.add_option_function<std::string>(name, parse, fmt::format("{} (default {})", help, value))->type_name("N");
}

template <class Path>
CLI::Option* addPath(CLI::App& command, const std::string& name, Path& path, const std::string& help) {
  return command.add_option_function<std::string>(name, [&path](const std::string& text) { path = text; }, help);
}

/// Runs a program, with our standard output, and returns its status as waitpid gives it.
int runProgram(std::vector<std::string> arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawn(&child, argv.front(), nullptr, nullptr, argv.data(), environ)) {
    throw InputError("cannot run {}: {}", arguments.front(), std::generic_category().message(error));
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child) throw Error("cannot wait for {}", arguments.front());
  return status;
}

void takeCountsFromSerial(generator::GeneratorJob& job) {
  const fs::path serial = programDirectory() / "serial";
  if (access(serial.c_str(), X_OK) != 0) {
    throw InputError("cannot run {} to find the expected counts; build it, or give --noExpected", serial.string());
  }
  job.addExpectedCounts = [serial, threads = job.threads](const fs::path& directory) {
    printLine("Reconstructing the events to find their expected counts");
    const fs::path data = fs::absolute(directory);
    if (runProgram({serial, "--data", data, "--writeExpected", data, "--numberOfThreads", std::to_string(threads)}) !=
        0) {
      throw InputError("{} failed, so no data were written; --noExpected does without it", serial.string());
    }
  };
}

void takeCountsFromTable(generator::GeneratorJob& job, const fs::path& path) {
  const auto counts = generator::readCountsTable(path);
  if (counts.size() != job.events) {
    throw InputError("{} has the counts of {} events, but --events is {}", path.string(), counts.size(), job.events);
  }
  job.addExpectedCounts = [counts](const fs::path& directory) { pixel::writeExpectedCounts(directory, counts); };
}

int run(const GenerateOptions& options) {
  generator::GeneratorJob job = options.job;
  job.truth = !options.noTruth;
  if (options.expectedFrom) {
    takeCountsFromTable(job, *options.expectedFrom);
  } else if (!options.noExpected) {
    takeCountsFromSerial(job);
  }
  const auto start = std::chrono::steady_clock::now();
  generator::generate(job);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  report("Wrote {} events with pile-up {} to {} in {:.1f} seconds", job.events, job.pileup, job.out.string(),
         elapsed.count());
  return 0;
}

Subcommand::Action declare(CLI::App& command) {
  const auto options = std::make_shared<GenerateOptions>();
  generator::GeneratorJob& job = options->job;
  addPath(command, "--out", job.out, "The data directory to write")->type_name("DIR")->required();
  addNumber(command, "--events", job.events, "The number of events");
  addNumber(command, "--pileup", job.pileup, "The mean number of collisions beside the hard scatter");
  addNumber(command, "--seed", job.seed, "The same seed gives the same bytes");
  addPath(command, "--conditions", job.conditions, "Use the detector of this data directory, not the nominal one")
      ->type_name("DIR");
  addNumber(command, "--threads", job.threads, "The number of threads; 0 for all cores");
  command.add_flag("--overwrite", job.overwrite, "Replace the data that --out already holds");
  command.add_flag("--noTruth", options->noTruth, "Write no truth tables");
  CLI::Option* noExpected =
      command.add_flag("--noExpected", options->noExpected, "Write no expected counts, which running serial finds");
  addPath(command, "--expectedFrom", options->expectedFrom, "Take the expected counts from this table, not from serial")
      ->type_name("FILE")
      ->excludes(noExpected);
  return [options] { return run(*options); };
}

const Subcommand kGenerate("generate", "Simulate events and write them as a data directory, with truth", &declare);

}  // namespace
}  // namespace hitstream
