#include "hitstream/ranges/Manifest.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Version.h"
#include "hitstream/framework/Registry.h"
#include "hitstream/job/JobPaths.h"
#include "hitstream/job/JobText.h"

namespace hitstream {
namespace fs = std::filesystem;

namespace {

/// Rises when a work directory can no longer be read as before.
constexpr int kWorkFormatVersion = 1;

/// A larger input is known by this many blocks, spread evenly over it, and by its time of modification.
constexpr std::uint64_t kChecksumBlocks = 256;
constexpr std::uint64_t kChecksumBlockBytes = std::uint64_t{256} * 1024;

/// The parameters that do not change what a range holds. Those that name inputs give way to the files' checksums.
constexpr std::array<std::pair<std::string_view, std::string_view>, 14> kFreeParameters{{
    {"RawSource", "input"},
    {"RawSource", "preload"},
    {"RawSource", "preloadLimit"},
    {"RawSource", "readers"},
    {"RawSource", "saveFailed"},
    {"Hdf5Output", "file"},
    {"Hdf5Output", "overwrite"},
    {"Hdf5Output", "job"},
    {"Hdf5Output", "conditions"},
    {"CsvOutput", "directory"},
    {"ExpectedOutput", "directory"},
    {"Histograms", "file"},
    {"Histograms", "job"},
    {"Histograms", "conditions"},
}};

/// The types whose first output can lend its name to the work directory, in order of preference. The name of a
/// histogram file changes with the program.
constexpr std::array kNamingTypes{"Hdf5Output", "CsvOutput", "ExpectedOutput"};
constexpr const char* kWorkSuffix = ".ranges";

std::string identityOf(const fs::path& path) {
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
    throw InputError("a job in ranges cannot read from a pipe, as '{}' is: every rank and every restart reads it anew",
                     path.string());
  }
  std::ifstream file(path, std::ios::binary);
  // The module that needs it will say why.
  if (!file || !S_ISREG(status.st_mode)) return "unreadable";
  const auto size = static_cast<std::uint64_t>(status.st_size);
  const bool whole = size <= kChecksumBlocks * kChecksumBlockBytes;
  const std::uint64_t stride = whole ? kChecksumBlockBytes : (size - kChecksumBlockBytes) / (kChecksumBlocks - 1);
  std::string block;
  std::uint32_t crc = 0;
  for (std::uint64_t i = 0; i < kChecksumBlocks && i * stride < size; ++i) {
    block.resize(std::min(kChecksumBlockBytes, size - i * stride));
    file.seekg(static_cast<std::streamoff>(i * stride));
    if (!file.read(block.data(), std::ssize(block))) throw InputError("cannot read {}", path.string());
    crc = checksumOf(std::as_bytes(std::span(block)), crc);
  }
  return fmt::format("{} bytes, CRC-32 {:08x}{}", size, crc,
                     whole ? "" : fmt::format(" of samples, modified at {}", status.st_mtime));
}

std::string linesOf(const Declarations& module, const std::string& data) {
  const std::string& label = module.config.label;
  std::string text = fmt::format("{}.type = {}\n", label, literal(module.config.type));
  for (const Port& port : module.ports) {
    if (port.label == port.name) continue;
    const bool takes = port.kind == Port::Kind::Reads || port.kind == Port::Kind::Needs;
    text += fmt::format("{}.{}.{} = {}\n", label, takes ? "inputs" : "outputs", port.name, literal(port.label));
  }
  for (const ParameterInfo& parameter : module.parameters) {
    const std::pair<std::string_view, std::string_view> key{module.config.type, parameter.name};
    // The data directory may move, since its files are known by their contents.
    const bool isJobData = parameter.name == "data" && parameter.value.as<std::string>("") == data;
    if (isJobData || std::ranges::count(kFreeParameters, key) != 0) continue;
    text += fmt::format("{}.{} = {}\n", label, parameter.name, valueText(parameter.value));
  }
  for (const fs::path& input : filesOf(module).inputs) {
    text += fmt::format("{} reads {} = {}\n", label, literal(input.filename().string()), identityOf(input));
  }
  return text;
}

/// Without following links, which may differ between machines, and without a separator at the end.
fs::path wholePath(const fs::path& path) {
  fs::path whole;
  for (const fs::path& part : fs::absolute(path)) {
    if (!part.empty() && part != ".") whole /= part;
  }
  return whole;
}

}  // namespace

std::string manifestOf(const Options& options, const Registry& registry, const AssembledJob& job) {
  std::string text = fmt::format("format = {}\nhitstream = {}\nmaxEvents = {}\n", kWorkFormatVersion, version(),
                                 options.jobEvents ? std::to_string(*options.jobEvents) : "-1");
  for (const ModuleConfig& module : job.modules) text += linesOf(*registry.construct(module, 1).declarations, job.data);
  return text;
}

std::string firstDifference(const std::string& recorded, const std::string& present) {
  std::istringstream there(recorded);
  std::istringstream here(present);
  const auto shown = [](const std::string& line) { return line.empty() ? "nothing" : "'" + line + "'"; };
  while (there || here) {
    std::string theirs;
    std::string ours;
    std::getline(there, theirs);
    std::getline(here, ours);
    if (theirs != ours) return fmt::format("it has {} where this one has {}", shown(theirs), shown(ours));
  }
  return "";
}

std::vector<fs::path> outputsOf(const Options& options, const Registry& registry, const Job& job) {
  std::vector<fs::path> outputs;
  for (const ModuleConfig& module : job) {
    for (const fs::path& path : filesOf(*registry.construct(module, 1).declarations).outputs) {
      outputs.push_back(wholePath(path));
    }
  }
  for (const std::string& path : {options.json, options.trace}) {
    if (!path.empty()) outputs.push_back(wholePath(path));
  }
  return outputs;
}

fs::path workDirectoryOf(const Options& options, const Registry& registry, const Job& job,
                         const std::string& manifest) {
  if (!options.ranges.checkpoint.empty()) {
    fs::path directory = wholePath(options.ranges.checkpoint);
    for (const fs::path& output : outputsOf(options, registry, job)) {
      const fs::path inside = fs::weakly_canonical(output).lexically_relative(fs::weakly_canonical(directory));
      if (*inside.begin() == "..") continue;
      throw InputError("{} would be in the work directory; --checkpoint needs one of its own", output.string());
    }
    return directory;
  }
  for (const char* type : kNamingTypes) {
    const auto module = std::ranges::find(job, type, &ModuleConfig::type);
    if (module == job.end()) continue;
    const auto outputs = filesOf(*registry.construct(*module, 1).declarations).outputs;
    if (!outputs.empty()) return wholePath(outputs.front()) += kWorkSuffix;
  }
  return wholePath(fmt::format("hitstream-{:08x}{}", checksumOf(std::as_bytes(std::span(manifest))), kWorkSuffix));
}

}  // namespace hitstream
