#include "hitstream/cli/Options.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <filesystem>

#include "hitstream/base/Version.h"
#include "hitstream/cli/FlagEdits.h"
#include "hitstream/phase1/DataDirectory.h"
#include "hitstream/phase1/RawIndex.h"
#include "hitstream/phase1/Skim.h"

namespace hitstream {
namespace {
namespace fs = std::filesystem;

constexpr std::int64_t kMaxMinutes = 10'000'000;
constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

/// CLI11's own would read 010 as octal, and saturate silently.
std::int64_t parseInteger(const std::string& name, const std::string& text, std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw InputError("{} takes a whole number, not '{}'", name, text);
  }
  if (value < least) throw InputError("{} must be at least {}, not {}", name, least, value);
  if (value > most) throw InputError("{} can be at most {}, not {}", name, most, value);
  return value;
}

template <class Store>
CLI::Option* addInteger(CLI::App& group, const std::string& name, std::int64_t least, std::int64_t most, Store store,
                        const std::string& help) {
  const auto parse = [=](const std::string& text) { store(parseInteger(name, text, least, most)); };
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

double parseReal(const std::string& name, const std::string& text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size())
    throw InputError("{} takes a number, not '{}'", name, text);
  return value;
}

void addSeconds(CLI::App& group, const std::string& name, double& target, const std::string& help) {
  const auto take = [name, &target](const std::string& text) {
    constexpr double kShortest = 0.1;
    constexpr double kLongest = 1e9;
    target = parseReal(name, text);
    if (target >= kShortest && target <= kLongest) return;
    throw InputError("{} takes {} to {:g} seconds, not {}", name, kShortest, kLongest, text);
  };
  addEach(group, name, take, "SECONDS", help);
}

void declareJob(CLI::App& group, Options& options, std::vector<std::string>& files) {
  addEach(
      group, "--config", [&](const std::string& file) { files.push_back(file); }, "FILE",
      "A job file, or the name of a shipped one; later ones, and flags, win");
  addText(group, "--detector", options.flags.detector, "NAME|FILE",
          "phase1, trackml, odd, cms-phase2 or your own page; all but the first imply --config general");
  addEach(
      group, "--set", [&](const std::string& text) { options.job.overlay(job::parseSetting(text)); },
      "MODULE.PARAMETER=VALUE", "Override one parameter; hitstream modules lists them");
  addEach(
      group, "--plugins", [&](const std::string& folder) { options.job.plugins.push_back(folder); }, "DIR",
      "Also load the plugins in this directory");
  group.add_flag("--dumpConfig", options.dumpConfig, "Print the whole job as a job file, and do not run it");
}

void declareResources(CLI::App& group, Options& options) {
  addInteger(group, "--numberOfThreads", 0, job::kMaxThreads, into(options.job.threads),
             "Host threads; 0 = all cores (default 1)");
  addInteger(group, "--numberOfStreams", 0, job::kMaxStreams, into(options.job.streams),
             "Events, or batches, in flight; 0 = as many as threads (default 0)");
  const auto takeBatches = [&](const std::string& text) {
    options.job.eventsPerLaunch =
        text == "auto" ? kAutomaticBatches
                       : static_cast<unsigned>(parseInteger("--eventsPerLaunch", text, 1, job::kMaxEventsPerLaunch));
  };
  addEach(group, "--eventsPerLaunch", takeBatches, "N|auto",
          "Events that a stream takes at once, for throughput at the cost of latency (default 1)");
  if (options.program == Program::Serial) {
    addChoice(group, "--backend", options.settings.backend, {{"cpu", job::BackendChoice::Cpu}},
              "serial has only the CPU backend");
    return;
  }
  addChoice(group, "--backend", options.settings.backend,
            {{"auto", job::BackendChoice::Auto}, {"cuda", job::BackendChoice::Cuda}, {"cpu", job::BackendChoice::Cpu}},
            "auto takes the CPU only on a machine with no CUDA driver (default auto)");
  group
      .add_option("--devices", options.settings.devices,
                  "The GPUs to spread the streams over, as in 0,2 (default: all visible)")
      ->delimiter(',')
      ->type_name("LIST");
  addInteger(group, "--cpuStreams", 0, job::kMaxStreams, into(options.settings.cpuStreams),
             "Further streams that run on the CPU (default 0)");
}

void declareEvents(CLI::App& group, Options& options) {
  addText(group, "--data", options.job.data, "DIR",
          "The data directory (default: data beside the program, or else the built-in sample)");
  group
      .add_option("--input", options.flags.input,
                  "Stream these raw events in place of raw.bin: plain or zstd files, pipes, or - for standard input")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->type_name("FILE");
  group.add_flag("--follow", options.flags.follow, "Go on reading a FIFO of --input when its writer leaves");
  group.add_flag("--preload", options.flags.preload, "Hold --input or --hits in memory, as is the default for raw.bin");
  group
      .add_option_function<std::uint64_t>(
          "--preloadLimit",
          [&](std::uint64_t bytes) { options.flags.preloadLimit = std::min<std::uint64_t>(bytes, kLargest); },
          "Stream an input larger than this, as in 8GiB; 0 = always (default: half of the memory available)")
      ->transform(sizeInBytes())
      ->type_name("SIZE");
  addInteger(
      group, "--warmupEvents", -kLargest, kLargest,
      [&](std::int64_t value) {
        options.length.warmUpEvents = static_cast<std::uint64_t>(std::max<std::int64_t>(0, value));
      },
      "Events before timing starts (default 0)");
  addInteger(group, "--maxEvents", -kLargest, kLargest, into(options.length.events),
             "Timed events, repeating the input as needed; negative = one pass (default -1)");
  addInteger(group, "--runForMinutes", -kLargest, kMaxMinutes, into(options.length.minutes),
             "Run whole passes for this long, in place of --maxEvents");
  addText(group, "--events", options.flags.events, "LIST", "Run only these events, as in 3,7-9");
  addInteger(group, "--skipEvents", 0, kLargest, into(options.flags.skipEvents),
             "Leave out the first events; the others keep their numbers (default 0)");
  addText(group, "--shard", options.flags.shard, "I/N", "Run part I, from 0, of N equal parts of the job");
  group
      .add_option("--hits", options.flags.hits,
                  "Start from the hits of --detector or --data: CSV tables, also gzip, zstd or pipes, or result files")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->type_name("FILE");
}

void addKept(const std::string& list, std::set<std::string>& keep) {
  for (const std::string& item : CLI::detail::split(list, ',')) keep.insert(CLI::detail::trim_copy(item));
}

void declareRanges(CLI::App& group, Options& options) {
  group.add_flag("--mpi", options.ranges.mpi, "Share the events among the ranks of mpirun or srun");
  group.add_flag("--resume", options.ranges.resume,
                 "Keep finished ranges of events, and take over those of a killed job");
  addText(group, "--checkpoint", options.ranges.checkpoint, "DIR",
          "Where finished ranges are kept (default: beside the outputs)");
  addInteger(group, "--rangeEvents", 1, kLargest, into(options.ranges.events),
             "The events in a range (default: by the measured rate)");
}

void declareResults(CLI::App& group, Options& options) {
  group.add_flag("--transfer", options.flags.transfer, "Copy tracks and vertices to the host");
  group.add_flag("--validation", options.flags.validation, "Compare each event's counts with the expected ones");
  group.add_flag("--histogram", options.flags.histogram,
                 fmt::format("Write histograms_{}.txt", nameOf(options.program)));
  group.add_flag("--empty", options.flags.empty, "Deliver the events, but do nothing with them");
  addText(group, "--output", options.flags.output, "FILE", "Write events, tracks and vertices as HDF5");
  addEach(
      group, "--keep", [&](const std::string& list) { addKept(list, options.flags.keep); }, "LIST",
      "Further tables: any of hits,clusters,digis,errors, the general job's track_hits, or the label of a product with "
      "columns");
  addChoice<std::string>(group, "--tracks", options.flags.tracks, {{"all", "all"}, {"loose", "loose"}},
                         "The tracks that --transfer, --output and --csv take from the device (default all)");
  addInteger(group, "--eventsPerFile", 1, std::numeric_limits<std::uint32_t>::max(), into(options.flags.eventsPerFile),
             "Write a series of files of this many events, which --output joins");
  addSeconds(group, "--secondsPerFile", options.flags.secondsPerFile,
             "Write such a series, and close each file this long after its first event");
  addText(group, "--skim", options.flags.skim, "FILE",
          "Write the raw data of the selected events; with zstd if it ends in .zst");
  group.add_flag("--overwrite", options.flags.overwrite, "Let --output and --skim replace a file");
  addText(group, "--csv", options.flags.csv, "DIR", "Write events.csv, hits.csv, tracks.csv and vertices.csv");
  addText(group, "--writeBeamSpot", options.flags.writeBeamSpot, "FILE",
          "Fit the beam, and write it as a beamspot.bin");
  addText(group, "--writeExpected", options.flags.writeExpected, "DIR",
          "Write the expected counts that --validation reads");
}

void declareReports(CLI::App& group, Options& options) {
  group.add_flag("--timing", options.settings.timing,
                 "Report the time of each module and kernel, and the latency of an event");
  group.add_flag("--stats", options.flags.stats,
                 "Report the counts through each stage, the allocator, and events redone");
  addText(group, "--json", options.settings.json, "FILE",
          "Write throughput, latency, memory, errors and validation as JSON");
  addSeconds(group, "--status", options.settings.statusSeconds,
             "Print a line of JSON at this interval: events, rate, latency, memory, errors and paths");
  addEach(
      group, "--inputRate",
      [&](const std::string& text) {
        options.job.overlay(job::changeOf("job.inputRate", {parseReal("--inputRate", text)}, "--inputRate"));
      },
      "HZ", "The rate of the input, at which the rates of the paths are given");
  addText(group, "--trace", options.settings.trace, "FILE",
          "Write a timeline of modules, threads and streams for Perfetto");
}

void declareDiagnostics(CLI::App& group, Options& options) {
  group.add_flag_callback(
      "--noGraphs", [&] { options.settings.launchMode = LaunchMode::Direct; }, "Launch each kernel by itself");
  group.add_flag_callback(
      "--syncEachLaunch", [&] { options.settings.launchMode = LaunchMode::Synchronous; },
      "Wait for each kernel, so that a fault names the guilty one");
  addChoice(group, "--allocator", options.settings.allocator.caching, {{"caching", true}, {"direct", false}},
            "direct lets sanitizers see each buffer (default caching)");
  group.add_flag("--poison", options.settings.allocator.poison, "Fill fresh and freed memory with a pattern");
  group
      .add_option("--deviceMemory", options.settings.allocator.totalLimit,
                  "The most memory to take on each device, as in 512MiB or 2GB")
      ->transform(sizeInBytes())
      ->type_name("SIZE");
  group
      .add_option("--watchdog", options.settings.watchdogSeconds,
                  "Report an event that is stuck for this long; 0 = never (default 60)")
      ->check(CLI::Range(0.0, 1e9).description(""))
      ->type_name("SECONDS");
  addText(group, "--saveFailed", options.flags.saveFailed, "DIR",
          "At a failure, save the events in flight as a data directory");
}

void refuseWhatNeedsRawData(const Options& options) {
  const auto refuse = [](bool given, const char* flag) {
    if (given) throw InputError("{} needs raw data, which --hits replaces", flag);
  };
  refuse(!options.flags.input.empty(), "--input");
  refuse(options.flags.follow, "--follow");
  refuse(!options.flags.skim.empty(), "--skim");
  refuse(options.flags.validation, "--validation");
  refuse(options.flags.histogram && !hasDetector(options.job), "--histogram");
  refuse(options.flags.empty, "--empty");
  refuse(!options.flags.writeExpected.empty(), "--writeExpected");
  refuse(!options.flags.saveFailed.empty(), "--saveFailed");
  refuse(options.flags.keep.contains("clusters"), "--keep clusters");
  refuse(options.flags.keep.contains("digis"), "--keep digis");
  refuse(options.flags.keep.contains("errors"), "--keep errors");
}

/// What the flags say is read. These count even if the job turns out to be wrong, since the JSON is written then too.
std::vector<job::UsedFile> inputsOf(const Options& options) {
  std::vector<job::UsedFile> files;
  const auto add = [&](const std::string& user, const fs::path& path) {
    files.push_back({user, {FileUse::Kind::Aid, path == kStandardInput ? "/dev/stdin" : path}});
  };
  const auto addDirectory = [&](const std::string& user, const fs::path& directory) {
    add(user, directory / pixel::kRawFileName);
    for (const char* name : pixel::kConditionsFileNames) add(user, directory / name);
  };
  for (const std::string& file : options.flags.hits) add("--hits", file);
  for (const std::string& file : options.flags.input) {
    add("--input", file);
    add("--input", pixel::RawIndex::sidecarOf(file));
    if (const auto list = pixel::SkimList::find(file)) add("--input", *list);
  }
  addDirectory("the job", options.job.dataDirectory());
  for (const job::Edit& edit : options.job.edits) {
    const auto own = edit.parameters.find("data");
    const auto* text = own != edit.parameters.end() ? own->second.value.getIf<std::string>() : nullptr;
    if (text != nullptr) addDirectory(fmt::format("module '{}'", edit.label), *text);
  }
  return files;
}

void refuseIdleFlags(const Options& options) {
  const Flags& flags = options.flags;
  const bool writesTables = !flags.output.empty() || !flags.csv.empty();
  if (flags.output.empty() && flags.skim.empty() && flags.overwrite)
    throw InputError("--overwrite needs --output or --skim");
  if (flags.output.empty() && flags.secondsPerFile > 0) throw InputError("--secondsPerFile needs --output");
  if (flags.output.empty() && flags.eventsPerFile) throw InputError("--eventsPerFile needs --output");
  if (!writesTables && !flags.keep.empty()) throw InputError("--keep needs --output or --csv");
  if (!writesTables && !flags.transfer && flags.tracks == "loose" && options.job.files.empty())
    throw InputError("--tracks needs --transfer, --output or --csv");
}

void completeEvents(Options& options) {
  for (const std::string& file : options.flags.input) {
    if (file.empty() || file.starts_with("--")) throw InputError("--input needs a value");
    if (file.find('\n') != std::string::npos) throw InputError("--input cannot take a name with a line break");
  }
  for (const std::string& file : options.flags.hits) {
    if (file.empty() || file.starts_with("--")) throw InputError("--hits needs a value");
  }
  options.flags.jobEvents = options.length.events;
  if (options.flags.shard.empty()) return;
  if (options.length.minutes) throw InputError("--shard and --runForMinutes exclude each other");
  options.length.events.reset();
}

void complete(Options& options, const char* invokedAs) {
  if (!options.flags.hits.empty()) refuseWhatNeedsRawData(options);
  refuseIdleFlags(options);
  if (options.length.events && options.length.minutes)
    throw InputError("--maxEvents and --runForMinutes exclude each other");
  completeEvents(options);
  if (options.flags.empty &&
      !(options.flags.csv.empty() && options.flags.writeExpected.empty() && options.flags.writeBeamSpot.empty() &&
        options.flags.output.empty() && options.flags.skim.empty())) {
    throw InputError("--empty leaves no results to write");
  }
  if (!options.settings.json.empty() && options.settings.json == options.settings.trace)
    throw InputError("--json and --trace name one file");
  std::error_code ignored;
  if (!options.job.data.empty() && !fs::is_directory(options.job.data, ignored)) {
    throw InputError("the data directory '{}' does not exist", options.job.data);
  }
  const fs::path beside = fs::path(invokedAs).parent_path() / "data";
  if (fs::exists(beside / pixel::kRawFileName, ignored)) options.job.defaultData = beside;
  options.settings.program = nameOf(options.program);
  options.settings.stats = options.flags.stats;
  options.settings.files = inputsOf(options);
  options.ranges.jobEvents = options.flags.jobEvents;
  editJobByFlags(options);
}

std::string examples(Program program) {
  return fmt::format(R"(Examples:
  {0} --validation                       check the built-in sample
  {0} --data DIR --output result.h5      reconstruct a data directory
  {0} --config quadruplets --set vertices.method=dbscan --stats
  {0} --numberOfThreads 4 --numberOfStreams 8 --warmupEvents 200 --maxEvents 1000 --transfer

Exit status: 0 success, 1 failure, 2 some events were refused, 129, 130 or 143 interrupted.)",
                     nameOf(program));
}

}  // namespace

std::optional<Options> parseOptions(Program program, int argc, const char* const* argv) {
  Options options;
  options.program = program;
  if (program == Program::Serial) options.settings.backend = job::BackendChoice::Cpu;

  CLI::App app("Reconstructs tracks and vertices in a pixel detector, from raw data or from hits", nameOf(program));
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
  options.job.dataIsForced = !options.job.data.empty();
  job::Description job;
  for (const std::string& file : files) job.overlay(job::readJobFile(file));
  chooseDetector(options.flags.detector, job);
  job.overlay(options.job);
  options.job = job;
  complete(options, argv[0]);
  return options;
}

}  // namespace hitstream
