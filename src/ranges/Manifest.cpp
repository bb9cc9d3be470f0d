#include "hitstream/ranges/Manifest.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Version.h"
#include "hitstream/job/detail/JobText.h"

namespace hitstream {
namespace fs = std::filesystem;

namespace {

/// Rises when a work directory can no longer be read as before.
constexpr int kWorkFormatVersion = 2;

/// A larger input is known by this many blocks, spread evenly over it, and by its time of modification.
constexpr std::uint64_t kChecksumBlocks = 256;
constexpr std::uint64_t kChecksumBlockBytes = std::uint64_t{256} * 1024;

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
  using job::valueText;
  const std::string& label = module.config.label;
  std::string text = fmt::format("{}.type = {}\n", label, valueText(module.config.type));
  for (const Port& port : module.ports) {
    if (port.label == port.name) continue;
    text +=
        fmt::format("{}.{}.{} = {}\n", label, port.takes() ? "inputs" : "outputs", port.name, valueText(port.label));
  }
  for (const ParameterInfo& parameter : module.parameters) {
    const bool decides = parameter.about.bearing == Bearing::Results || parameter.about.bearing == Bearing::Events;
    // The data directory may move, since its files are known by their contents.
    if (!decides || job::isJobData(parameter, data)) continue;
    text += fmt::format("{}.{} = {}\n", label, parameter.name, valueText(parameter.value));
  }
  for (const FileUse& file : module.files) {
    if (file.kind != FileUse::Kind::Input) continue;
    text += fmt::format("{} reads {} = {}\n", label, valueText(file.path.filename().string()), identityOf(file.path));
  }
  return text;
}

}  // namespace

fs::path wholePath(const fs::path& path) {
  fs::path whole;
  for (const fs::path& component : fs::absolute(path)) {
    if (!component.empty() && component != ".") whole /= component;
  }
  return whole;
}

std::string manifestOf(job::Job& job, const RangeOptions& options) {
  std::string text = fmt::format("format = {}\nhitstream = {}\nmaxEvents = {}\n", kWorkFormatVersion, version(),
                                 options.jobEvents ? std::to_string(*options.jobEvents) : "-1");
  for (const Schedule::Node& node : job.plan().nodes()) text += linesOf(node.declarations(), job.dataDirectory());
  return text + job::menuText(job.plan());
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

std::vector<fs::path> outputsOf(job::Job& job) {
  std::vector<fs::path> outputs;
  for (const job::UsedFile& file : job.files()) {
    if (file.use.isWritten()) outputs.push_back(wholePath(file.use.path));
  }
  return outputs;
}

fs::path workDirectoryOf(job::Job& job, const RangeOptions& options, const std::string& manifest) {
  if (!options.checkpoint.empty()) {
    fs::path directory = wholePath(options.checkpoint);
    for (const fs::path& output : outputsOf(job)) {
      const fs::path inside = fs::weakly_canonical(output).lexically_relative(fs::weakly_canonical(directory));
      if (*inside.begin() == "..") continue;
      throw InputError("{} would be in the work directory; --checkpoint needs one of its own", output.string());
    }
    return directory;
  }
  // A file that is guarded against being overwritten is the job's main one.
  for (const bool guarded : {true, false}) {
    for (const Schedule::Node& node : job.plan().nodes()) {
      const Declarations& module = node.declarations();
      const auto file = std::ranges::find(module.files, FileUse::Kind::Output, &FileUse::kind);
      if (file == module.files.end() || guarded != (module.findParameter("overwrite") != nullptr)) continue;
      return wholePath(file->path) += kWorkSuffix;
    }
  }
  return wholePath(fmt::format("hitstream-{:08x}{}", checksumOf(std::as_bytes(std::span(manifest))), kWorkSuffix));
}

}  // namespace hitstream
