#include "hitstream/job/Options.h"

#include <sched.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <filesystem>

#include "hitstream/base/Files.h"
#include "hitstream/base/Version.h"

namespace hitstream {
namespace {
namespace fs = std::filesystem;

constexpr std::int64_t kMaxMinutes = 10'000'000;
constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

/// Adds an option that takes a decimal integer. CLI11's own would read 010 as octal, and saturate silently.
template <class Store>
CLI::Option* addInteger(CLI::App& group, const std::string& name, std::int64_t least, std::int64_t most, Store store,
                        const std::string& help) {
  const auto parse = [=](const std::string& text) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size()) {
      throw InputError("{} takes a whole number, not '{}'", name, text);
    }
    if (value < least) throw InputError("{} must be at least {}, not {}", name, least, value);
    if (value > most) throw InputError("{} can be at most {}, not {}", name, most, value);
    store(value);
  };
  return group.add_option_function<std::string>(name, parse, help)->type_name("N");
}

/// CLI11's own would let a negative size wrap round.
CLI::Validator sizeInBytes() {
  const auto convert = [](std::string& text) {
    return text.find('-') != std::string::npos ? "a size cannot be negative" : CLI::AsSizeValue(true)(text);
  };
  return {convert, ""};
}

template <class T>
auto into(T& target) {
  return [&target](std::int64_t value) { target = static_cast<T>(value); };
}

auto into(std::optional<unsigned>& target) {
  return [&target](std::int64_t value) { target = static_cast<unsigned>(value); };
}

/// As in the reference, a negative value means "not given".
auto into(std::optional<std::uint64_t>& target) {
  return [&target](std::int64_t value) { target = value < 0 ? std::nullopt : std::optional<std::uint64_t>(value); };
}

template <class T>
void addChoice(CLI::App& group, const std::string& name, T& target,
               const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto parse = [=, &target](const std::string& text) {
    const auto found = std::ranges::find(choices, text, &std::pair<std::string, T>::first);
    if (found == choices.end()) throw InputError("{} takes {}, not '{}'", name, names, text);
    target = found->second;
  };
  group.add_option_function<std::string>(name, parse, help)->type_name(names);
}

/// Adds an option that calls `take` each time that it is given.
void addEach(CLI::App& group, const std::string& name, const std::function<void(const std::string&)>& take,
             const char* type, const std::string& help) {
  const auto parse = [name, take](const std::string& text) {
    if (text.empty() || text.starts_with("--")) throw InputError("{} needs a value", name);
    take(text);
  };
  group.add_option_function<std::string>(name, parse, help)->trigger_on_parse()->type_name(type);
}

void addText(CLI::App& group, const std::string& name, std::string& target, const char* type, const std::string& help) {
  addEach(group, name, [&target](const std::string& text) { target = text; }, type, help);
}

void declareJob(CLI::App& group, Options& options, std::vector<std::string>& files) {
  addEach(
      group, "--config", [&](const std::string& file) { files.push_back(file); }, "FILE",
      "A job file, or the name of a shipped one; later ones, and flags, win");
  addEach(
      group, "--set", [&](const std::string& text) { options.job.edits.push_back(parseSetting(text)); },
      "MODULE.PARAMETER=VALUE", "Override one parameter; hitstream modules lists them");
  addEach(
      group, "--plugins", [&](const std::string& folder) { options.job.plugins.push_back(folder); }, "DIR",
      "Also load the plugins in this directory");
  group.add_flag("--dumpConfig", options.dumpConfig, "Print the whole job as a job file, and do not run it");
}

void declareResources(CLI::App& group, Options& options) {
  addInteger(group, "--numberOfThreads", 0, kMaxThreads, into(options.job.threads),
             "Host threads; 0 = all cores (default 1)");
  addInteger(group, "--numberOfStreams", 0, kMaxStreams, into(options.job.streams),
             "Events, or batches, in flight; 0 = as many as threads (default 0)");
  addInteger(group, "--eventsPerLaunch", 1, kMaxEventsPerLaunch, into(options.job.eventsPerLaunch),
             "Events that a stream takes at once, for throughput at the cost of latency (default 1)");
  if (options.program == Program::Serial) {
    addChoice(group, "--backend", options.backend, {{"cpu", BackendChoice::Cpu}}, "serial has only the CPU backend");
    return;
  }
  addChoice(group, "--backend", options.backend,
            {{"auto", BackendChoice::Auto}, {"cuda", BackendChoice::Cuda}, {"cpu", BackendChoice::Cpu}},
            "auto takes the CPU only on a machine with no CUDA driver (default auto)");
  group
      .add_option("--devices", options.devices, "The GPUs to spread the streams over, as in 0,2 (default: all visible)")
      ->delimiter(',')
      ->type_name("LIST");
  addInteger(group, "--cpuStreams", 0, kMaxStreams, into(options.cpuStreams),
             "Further streams that run on the CPU (default 0)");
}

void declareEvents(CLI::App& group, Options& options) {
  addText(group, "--data", options.data, "DIR",
          "The data directory (default: data beside the program, or else the built-in sample)");
  group
      .add_option("--input", options.input,
                  "Stream these raw events in place of raw.bin: plain or zstd files, pipes, or - for standard input")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->type_name("FILE");
  group.add_flag("--preload", options.preload, "Hold --input in memory, as is the default for raw.bin");
  group
      .add_option_function<std::uint64_t>(
          "--preloadLimit",
          [&](std::uint64_t bytes) { options.preloadLimit = std::min<std::uint64_t>(bytes, kLargest); },
          "Stream an input larger than this, as in 8GiB; 0 = always (default: half of the memory available)")
      ->transform(sizeInBytes())
      ->type_name("SIZE");
  addInteger(
      group, "--warmupEvents", -kLargest, kLargest,
      [&](std::int64_t value) { options.warmupEvents = static_cast<std::uint64_t>(std::max<std::int64_t>(0, value)); },
      "Events before timing starts (default 0)");
  addInteger(group, "--maxEvents", -kLargest, kLargest, into(options.maxEvents),
             "Timed events, repeating the input as needed; negative = one pass (default -1)");
  addInteger(group, "--runForMinutes", -kLargest, kMaxMinutes, into(options.runForMinutes),
             "Run whole passes for this long, in place of --maxEvents");
  addText(group, "--events", options.events, "LIST", "Run only these events, as in 3,7-9");
  addInteger(group, "--skipEvents", 0, kLargest, into(options.skipEvents),
             "Leave out the first events; the others keep their numbers (default 0)");
  addText(group, "--shard", options.shard, "I/N", "Run part I, from 0, of N equal parts of the job");
  addText(group, "--hits", options.hits, "FILE", "Start from a CSV table of hits, with the geometry of --data");
}

void addKept(const std::string& list, std::set<std::string>& keep) {
  const std::set<std::string> known{"hits", "clusters", "digis", "errors"};
  for (const std::string& item : CLI::detail::split(list, ',')) {
    const std::string name = CLI::detail::trim_copy(item);
    if (!known.contains(name)) throw InputError("--keep takes hits, clusters, digis or errors, not '{}'", name);
    keep.insert(name);
  }
}

void declareResults(CLI::App& group, Options& options) {
  group.add_flag("--transfer", options.transfer, "Copy tracks and vertices to the host");
  group.add_flag("--validation", options.validation, "Compare each event's counts with the expected ones");
  group.add_flag("--histogram", options.histogram, fmt::format("Write histograms_{}.txt", nameOf(options.program)));
  group.add_flag("--empty", options.empty, "Deliver the events, but do nothing with them");
  addText(group, "--output", options.output, "FILE", "Write events, tracks and vertices as HDF5");
  addEach(
      group, "--keep", [&](const std::string& list) { addKept(list, options.keep); }, "LIST",
      "What --output holds besides: any of hits,clusters,digis,errors");
  group.add_flag("--overwrite", options.overwrite, "Let --output replace a file");
  addText(group, "--csv", options.csv, "DIR", "Write events.csv, hits.csv, tracks.csv and vertices.csv");
  addText(group, "--writeExpected", options.writeExpected, "DIR", "Write the expected counts that --validation reads");
}

void declareReports(CLI::App& group, Options& options) {
  group.add_flag("--timing", options.timing, "Report the time of each module and kernel, and the latency of an event");
  group.add_flag("--stats", options.stats, "Report the counts through each stage, the allocator, and events redone");
  addText(group, "--json", options.json, "FILE", "Write throughput, latency, memory, errors and validation as JSON");
  addText(group, "--trace", options.trace, "FILE", "Write a timeline of modules, threads and streams for Perfetto");
}

void declareDiagnostics(CLI::App& group, Options& options) {
  group.add_flag_callback(
      "--noGraphs", [&] { options.launchMode = LaunchMode::Direct; }, "Launch each kernel by itself");
  group.add_flag_callback(
      "--syncEachLaunch", [&] { options.launchMode = LaunchMode::Synchronous; },
      "Wait for each kernel, so that a fault names the guilty one");
  addChoice(group, "--allocator", options.allocator.caching, {{"caching", true}, {"direct", false}},
            "direct lets sanitizers see each buffer (default caching)");
  group.add_flag("--poison", options.allocator.poison, "Fill fresh and freed memory with a pattern");
  group
      .add_option("--deviceMemory", options.allocator.totalLimit,
                  "The most memory to take on each device, as in 512MiB or 2GB")
      ->transform(sizeInBytes())
      ->type_name("SIZE");
  group
      .add_option("--watchdog", options.watchdogSeconds,
                  "Report an event that is stuck for this long; 0 = never (default 60)")
      ->check(CLI::Range(0.0, 1e9).description(""))
      ->type_name("SECONDS");
  addText(group, "--saveFailed", options.saveFailed, "DIR",
          "At a failure, save the events in flight as a data directory");
}

unsigned availableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return 1;
  return static_cast<unsigned>(std::min<std::int64_t>(CPU_COUNT(&cores), kMaxThreads));
}

std::string defaultData(const char* invokedAs) {
  const fs::path beside = fs::path(invokedAs).parent_path() / "data";
  std::error_code ignored;
  if (fs::exists(beside / "raw.bin", ignored)) return beside;
  return programDirectory().parent_path() / "share/hitstream/sample";
}

void refuseWhatNeedsRawData(const Options& options) {
  const auto refuse = [](bool given, const char* flag) {
    if (given) throw InputError("{} needs raw data, which --hits replaces", flag);
  };
  refuse(!options.input.empty(), "--input");
  refuse(options.preloadLimit.has_value(), "--preloadLimit");
  refuse(options.validation, "--validation");
  refuse(options.histogram, "--histogram");
  refuse(options.empty, "--empty");
  refuse(!options.writeExpected.empty(), "--writeExpected");
  refuse(!options.saveFailed.empty(), "--saveFailed");
  refuse(options.keep.contains("clusters"), "--keep clusters");
  refuse(options.keep.contains("digis"), "--keep digis");
  refuse(options.keep.contains("errors"), "--keep errors");
}

/// A report is renamed into place, which would replace a device, a pipe or a link such as /dev/stdout.
void checkReportFile(const char* flag, const std::string& file) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(file, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status))
    throw InputError("{} needs a plain file, which {} is not", flag, file);
}

void completeEvents(Options& options) {
  for (const std::string& file : options.input) {
    if (file.empty() || file.starts_with("--")) throw InputError("--input needs a value");
    if (file.find('\n') != std::string::npos) throw InputError("--input cannot take a name with a line break");
  }
  options.jobEvents = options.maxEvents;
  if (options.shard.empty()) return;
  if (options.runForMinutes) throw InputError("--shard and --runForMinutes exclude each other");
  options.maxEvents.reset();
}

void complete(Options& options, const char* invokedAs) {
  if (!options.hits.empty()) refuseWhatNeedsRawData(options);
  if (options.output.empty() && (!options.keep.empty() || options.overwrite)) {
    throw InputError("{} needs --output", options.overwrite ? "--overwrite" : "--keep");
  }
  if (options.maxEvents && options.runForMinutes)
    throw InputError("--maxEvents and --runForMinutes exclude each other");
  completeEvents(options);
  if (options.empty && !(options.csv.empty() && options.writeExpected.empty() && options.output.empty())) {
    throw InputError("--empty leaves no results to write");
  }
  if (!options.json.empty() && options.json == options.trace) throw InputError("--json and --trace name one file");
  checkReportFile("--json", options.json);
  checkReportFile("--trace", options.trace);
  options.threads = options.job.threads.value_or(1);
  if (options.threads == 0) options.threads = availableCores();
  options.streams = options.job.streams.value_or(0);
  if (options.streams == 0) options.streams = options.threads;
  options.eventsPerLaunch = options.job.eventsPerLaunch.value_or(1);
  options.defaultData = defaultData(invokedAs);
  const std::string& data = options.data.empty() ? options.job.data : options.data;
  std::error_code ignored;
  if (!data.empty() && !fs::is_directory(data, ignored))
    throw InputError("the data directory '{}' does not exist", data);
}

std::string examples(Program program) {
  return fmt::format(R"(Examples:
  {0} --validation                       check the built-in sample
  {0} --data DIR --output result.h5      reconstruct a data directory
  {0} --config quadruplets --set vertices.method=dbscan --stats
  {0} --numberOfThreads 4 --numberOfStreams 8 --warmupEvents 200 --maxEvents 1000 --transfer

Exit status: 0 success, 1 failure, 2 some events were refused, 130 or 143 interrupted.)",
                     nameOf(program));
}

}  // namespace

std::optional<Options> parseOptions(Program program, int argc, const char* const* argv) {
  Options options;
  options.program = program;
  if (program == Program::Serial) options.backend = BackendChoice::Cpu;

  CLI::App app("Reconstructs CMS Phase-1 pixel data, from raw data to vertices", nameOf(program));
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", fmt::format("Hitstream {}", version()));
  const auto declare = [&](const char* title, void (*addOptions)(CLI::App&, Options&)) {
    app.option_defaults()->group(title);
    addOptions(app, options);
  };
  std::vector<std::string> files;
  app.option_defaults()->group("The job");
  declareJob(app, options, files);
  declare("Threads and devices", declareResources);
  declare("Several machines, and resuming", declareRanges);
  declare("Events", declareEvents);
  declare("Results", declareResults);
  declare("Reports", declareReports);
  declare("Diagnostics", declareDiagnostics);
  app.footer(examples(program));
  if (program == Program::Cuda) app.get_option("--devices")->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; --help lists the options", error.what());
  }
  JobFile job;
  for (const std::string& file : files) job.overlay(readJobFile(file));
  job.overlay(options.job);
  options.job = job;
  complete(options, argv[0]);
  return options;
}

}  // namespace hitstream
