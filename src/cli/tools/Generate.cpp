// hitstream generate: writes a data directory of simulated events.

#include "hitstream/generator/Generate.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>

#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/Numbers.h"
#include "hitstream/cli/tools/Subcommand.h"
#include "hitstream/generator/CountsTable.h"

namespace hitstream {
namespace {
namespace fs = std::filesystem;

struct GenerateOptions {
  generator::GeneratorJob job;
  generator::Gun gun;
  std::optional<fs::path> expectedFrom;
  bool shoots = false;
  bool noExpected = false;
  bool noTruth = false;
};

template <class T>
CLI::Option* addNumber(CLI::App& command, const std::string& name, T& value, const std::string& help) {
  const auto parse = [&value, name](const std::string& text) { value = numberOf<T>(name, text); };
  return command.add_option_function<std::string>(name, parse, fmt::format("{} (default {})", help, value))
      ->type_name("N");
}

CLI::Option* addRange(CLI::App& command, const std::string& name, generator::Gun::Range& range,
                      const std::string& help) {
  const auto parse = [&range, name](const std::string& text) {
    const std::vector<double> ends = numbersOf<double>(name, text, ':');
    if (ends.size() > 2) throw InputError("{} needs A or A:B, not '{}'", name, text);
    range = {ends.front(), ends.back()};
  };
  return command
      .add_option_function<std::string>(name, parse, fmt::format("{} (default {}:{})", help, range.low, range.high))
      ->type_name("A[:B]");
}

void addOptional(CLI::App& command, const std::string& name, std::optional<double>& value, const std::string& help) {
  const auto parse = [&value, name](const std::string& text) { value = numberOf<double>(name, text); };
  command.add_option_function<std::string>(name, parse, help)->type_name("N");
}

void addVector(CLI::App& command, const std::string& name, const std::string& form, std::span<double> values,
               const std::string& help) {
  const auto parse = [values, name, form](const std::string& text) {
    const std::vector<double> given = numbersOf<double>(name, text);
    if (given.size() != values.size()) throw InputError("{} needs {}, not '{}'", name, form, text);
    std::ranges::copy(given, values.begin());
  };
  command.add_option_function<std::string>(name, parse, help)->type_name(form);
}

Coverage modulesOf(const std::string& text) try { return Coverage(text); } catch (const InputError&) {
  throw InputError("--deadModules needs a list like 7,96-319, not '{}'", text);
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
    const fs::path summary = data / "serial.json";
    if (runProgram({serial, "--data", data, "--writeExpected", data, "--numberOfThreads", std::to_string(threads),
                    "--json", summary}) == 0) {
      return;
    }
    std::ifstream file(summary);
    const auto told = nlohmann::json::parse(file, nullptr, false);
    if (!told.is_object() || told.value("refused", 0) == 0) {
      throw InputError("{} failed, so no data were written; --noExpected does without it", serial.string());
    }
    logWarning("some events are beyond the standard job's limits, so the data are written without expected counts");
  };
}

void takeCountsFromTable(generator::GeneratorJob& job, const fs::path& path) {
  const auto counts = generator::readCountsTable(path);
  if (counts.size() != job.events) {
    throw InputError("{} has the counts of {} events, but --events is {}", path.string(), counts.size(), job.events);
  }
  job.addExpectedCounts = [counts](const fs::path& directory) { pixel::writeExpectedCounts(directory, counts); };
}

int run(const GenerateOptions& options, const CLI::App& command) {
  generator::GeneratorJob job = options.job;
  if (options.shoots) {
    job.gun = options.gun;
    if (command.count("--pileup") == 0) job.pileup = 0;
  }
  job.truth = !options.noTruth;
  if (options.expectedFrom) {
    takeCountsFromTable(job, *options.expectedFrom);
  } else if (!options.noExpected && !job.detector) {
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
  CLI::Option* detector =
      addPath(command, "--detector", job.detector, "Write hits.csv for this detector, not Phase-1 raw data")
          ->type_name("NAME|FILE");
  addPath(command, "--conditions", job.conditions, "Use the detector of this data directory, not the nominal one")
      ->type_name("DIR")
      ->excludes(detector);
  addOptional(command, "--field", job.field, "A uniform field in tesla, not the detector's own");
  addVector(command, "--beamShift", "X,Y,Z", job.beamError.shift, "Move the beam from the beam spot, in cm");
  addVector(command, "--beamTilt", "X,Y", job.beamError.tilt, "Give the beam these slopes against z");
  addOptional(command, "--beamLength", job.beamError.length, "The beam's sigma along z in cm, not the beam spot's");
  addPath(command, "--alignment", job.alignment, "Move modules or layers as this table says")
      ->type_name("FILE")
      ->excludes(detector);
  const auto setDead = [&job](const std::string& text) { job.deadModules = modulesOf(text); };
  command.add_option_function<std::string>("--deadModules", setDead, "Modules that send nothing, as in 7,96-319")
      ->type_name("LIST")
      ->excludes(detector);
  CLI::Option* gun =
      command.add_flag("--gun", options->shoots, "Shoot muons in place of the hard scatter; --pileup defaults to 0");
  addNumber(command, "--particles", options->gun.particles, "The muons of an event")->needs(gun);
  addRange(command, "--pt", options->gun.pt, "Their pT in GeV")->needs(gun);
  addRange(command, "--eta", options->gun.eta, "Their pseudorapidity")->needs(gun);
  addRange(command, "--tip", options->gun.tip, "Their distance from the beam in cm")->needs(gun);
  addNumber(command, "--threads", job.threads, "The number of threads; 0 for all cores");
  command.add_flag("--overwrite", job.overwrite, "Replace the data that --out already holds");
  command.add_flag("--noTruth", options->noTruth, "Write no truth tables");
  CLI::Option* noExpected =
      command.add_flag("--noExpected", options->noExpected, "Write no expected counts, which running serial finds");
  addPath(command, "--expectedFrom", options->expectedFrom, "Take the expected counts from this table, not from serial")
      ->type_name("FILE")
      ->excludes(noExpected, detector);
  return [options, &command] { return run(*options, command); };
}

const Subcommand kGenerate("generate", "Simulate events and write them as a data directory, with truth", &declare);

}  // namespace
}  // namespace hitstream
