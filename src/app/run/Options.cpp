#include "app/run/Options.h"

#include <sched.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <filesystem>

#include "base/Files.h"
#include "base/Version.h"

namespace hitstream {
namespace {
namespace fs = std::filesystem;

constexpr std::int64_t kMaxThreads = 256;
constexpr std::int64_t kMaxStreams = 4096;
constexpr std::int64_t kMaxEventsPerLaunch = 1024;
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

template <class T>
auto into(T& target) {
  return [&target](std::int64_t value) { target = static_cast<T>(value); };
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

CLI::Option* addText(CLI::App& group, const std::string& name, std::string& target, const char* type,
                     const std::string& help) {
  const auto parse = [name, &target](const std::string& text) {
    if (text.empty() || text.starts_with("--")) throw InputError("{} needs a value", name);
    target = text;
  };
  return group.add_option_function<std::string>(name, parse, help)->type_name(type);
}

void declareResources(CLI::App& group, Options& options) {
  addInteger(group, "--numberOfThreads", 0, kMaxThreads, into(options.threads),
             "Host threads; 0 = all cores (default 1)");
  addInteger(group, "--numberOfStreams", 0, kMaxStreams, into(options.streams),
             "Events, or batches, in flight; 0 = as many as threads (default 0)");
  addInteger(group, "--eventsPerLaunch", 1, kMaxEventsPerLaunch, into(options.eventsPerLaunch),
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
  addInteger(
      group, "--warmupEvents", -kLargest, kLargest,
      [&](std::int64_t value) { options.warmupEvents = static_cast<std::uint64_t>(std::max<std::int64_t>(0, value)); },
      "Events before timing starts (default 0)");
  addInteger(group, "--maxEvents", -kLargest, kLargest, into(options.maxEvents),
             "Timed events, repeating the input as needed; negative = one pass (default -1)");
  addInteger(group, "--runForMinutes", -kLargest, kMaxMinutes, into(options.runForMinutes),
             "Run whole passes for this long, in place of --maxEvents");
  addText(group, "--events", options.events, "LIST", "Run only these events, as in 3,7-9");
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
  group
      .add_option_function<std::string>(
          "--keep", [&](const std::string& list) { addKept(list, options.keep); },
          "What --output holds besides: any of hits,clusters,digis,errors")
      ->trigger_on_parse()
      ->type_name("LIST");
  group.add_flag("--overwrite", options.overwrite, "Let --output replace a file");
  addText(group, "--csv", options.csv, "DIR", "Write events.csv, hits.csv, tracks.csv and vertices.csv");
  addText(group, "--writeExpected", options.writeExpected, "DIR", "Write the expected counts that --validation reads");
}

void declareDiagnostics(CLI::App& group, Options& options) {
  group.add_flag("--timing", options.timing, "Report the time of each module and kernel, and the latency of an event");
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
      ->transform(CLI::AsSizeValue(true).description(""))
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
  refuse(options.validation, "--validation");
  refuse(options.histogram, "--histogram");
  refuse(options.empty, "--empty");
  refuse(!options.writeExpected.empty(), "--writeExpected");
  refuse(!options.saveFailed.empty(), "--saveFailed");
  refuse(options.keep.contains("clusters"), "--keep clusters");
  refuse(options.keep.contains("digis"), "--keep digis");
  refuse(options.keep.contains("errors"), "--keep errors");
}

void complete(Options& options, const char* invokedAs) {
  if (!options.hits.empty()) refuseWhatNeedsRawData(options);
  if (options.output.empty() && (!options.keep.empty() || options.overwrite)) {
    throw InputError("{} needs --output", options.overwrite ? "--overwrite" : "--keep");
  }
  if (options.maxEvents && options.runForMinutes)
    throw InputError("--maxEvents and --runForMinutes exclude each other");
  if (options.empty && !(options.csv.empty() && options.writeExpected.empty() && options.output.empty())) {
    throw InputError("--empty leaves no results to write");
  }
  if (options.threads == 0) options.threads = availableCores();
  if (options.streams == 0) options.streams = options.threads;
  if (options.data.empty()) options.data = defaultData(invokedAs);
  std::error_code ignored;
  if (!fs::is_directory(options.data, ignored))
    throw InputError("the data directory '{}' does not exist", options.data);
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
  declare("Threads and devices", declareResources);
  declare("Events", declareEvents);
  declare("Results", declareResults);
  declare("Diagnostics", declareDiagnostics);
  if (program == Program::Cuda) app.get_option("--devices")->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; --help lists the options", error.what());
  }
  complete(options, argv[0]);
  return options;
}

}  // namespace hitstream
