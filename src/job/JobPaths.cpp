#include "hitstream/job/JobPaths.h"

#include <array>
#include <filesystem>
#include <sstream>

#include "hitstream/framework/Registry.h"
#include "hitstream/phase1/CablingMap.h"
#include "hitstream/phase1/FedList.h"
#include "hitstream/phase1/FileNames.h"
#include "hitstream/phase1/Gains.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/phase1/RawIndex.h"
#include "hitstream/results/HistogramRecord.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream {
namespace {
namespace fs = std::filesystem;

struct ConditionsReader {
  const char* type;
  const char* file;
};

constexpr std::array<ConditionsReader, 5> kConditionsReaders{{{"FedListFile", pixel::FedList::kFileName},
                                                              {"CablingFile", pixel::CablingMap::kFileName},
                                                              {"GainsFile", pixel::Gains::kFileName},
                                                              {"GeometryFile", pixel::Geometry::kFileName},
                                                              {"BeamSpotFile", pixel::BeamSpot::kFileName}}};

fs::path resolvedPath(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  const fs::path resolved = fs::weakly_canonical(whole, error);
  return error ? whole.lexically_normal() : resolved;
}

bool isSameFile(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored) || resolvedPath(a) == resolvedPath(b);
}

std::string textParameter(const Declarations& module, const std::string& name) {
  for (const ParameterInfo& parameter : module.parameters) {
    const auto* text = parameter.value.getIf<std::string>();
    if (parameter.name == name && text != nullptr) return *text;
  }
  return "";
}

class FileUses {
 public:
  FileUses() = default;
  explicit FileUses(const Options& options) {
    for (const std::string& file : options.job.files) add(inputs_, "--config", file);
    add(inputs_, "--hits", options.hits);
    for (const std::string& file : options.input) addRawInput("--input", file);
    const std::string& named = options.data.empty() ? options.job.data : options.data;
    addDataDirectory(inputs_, "the job", named.empty() ? options.defaultData : named);
    // These count even if the job turns out to be wrong, since the JSON is written then too.
    for (const ModuleEdit& edit : options.job.edits) {
      const auto own = edit.parameters.find("data");
      const auto* text = own != edit.parameters.end() ? std::get_if<std::string>(&own->second.value) : nullptr;
      if (text != nullptr) addDataDirectory(inputs_, fmt::format("module '{}'", edit.label), *text);
    }
    add(outputs_, "--json", options.json);
    add(outputs_, "--trace", options.trace);
  }

  void addModule(const Declarations& module) {
    const std::string& type = module.config.type;
    const std::string user = fmt::format("module '{}'", module.config.label);
    const fs::path data = textParameter(module, "data");
    const fs::path directory = textParameter(module, "directory");
    for (const ConditionsReader& reader : kConditionsReaders) {
      if (type == reader.type) add(inputs_, user, data / reader.file);
    }
    if (type == "RawSource") {
      addRawInput(user, data / pixel::kRawFileName, textParameter(module, "input").empty());
      std::istringstream files(textParameter(module, "input"));
      for (std::string file; std::getline(files, file);) addRawInput(user, file);
      addDataDirectory(outputs_, user, textParameter(module, "saveFailed"));
    } else if (type == "BeamSpotFile") {
      std::istringstream changes(textParameter(module, "changes"));
      for (std::string change; std::getline(changes, change, ',');) {
        add(inputs_, user, data / change.substr(change.find('=') + 1));
      }
    } else if (type == "HitsSource") {
      add(inputs_, user, textParameter(module, "file"));
    } else if (type == "CountValidator") {
      addAll(inputs_, user, data, pixel::kCountFileNames);
    } else if (type == "ExpectedOutput") {
      addAll(outputs_, user, directory, pixel::kCountFileNames);
    } else if (type == "CsvOutput") {
      addAll(outputs_, user, directory, pixel::kCsvFileNames);
    } else if (type == "Hdf5Output" || type == "Histograms") {
      add(outputs_, user, textParameter(module, "file"));
      if (type == "Histograms") add(outputs_, user, results::HistogramRecord::placeFor(textParameter(module, "file")));
    }
  }

  ModuleFiles files() const {
    ModuleFiles files;
    for (const Use& input : inputs_) {
      if (input.decidesResults) files.inputs.push_back(input.path);
    }
    for (const Use& output : outputs_) files.outputs.push_back(output.path);
    return files;
  }

  void refuseClashes() const {
    for (const Use& output : outputs_) {
      for (const Use& input : inputs_) {
        if (!isSameFile(output.path, input.path)) continue;
        throw FileClash("{} would write {}, which is an input of {}", output.user, output.path.string(), input.user);
      }
      for (const Use& other : outputs_) {
        if (&other == &output) continue;
        if (!isSameFile(output.path, other.path) && !isSameFile(output.path, other.path.parent_path())) continue;
        throw FileClash("{} and {} would both write {}", output.user, other.user, output.path.string());
      }
    }
  }

 private:
  struct Use {
    std::string user;
    fs::path path;
    bool decidesResults = true;
  };
  using Uses = std::vector<Use>;

  static void add(Uses& uses, const std::string& user, const fs::path& path) {
    if (!path.empty()) uses.push_back({user, path});
  }

  void addRawInput(const std::string& user, const std::string& file, bool isRead = true) {
    if (file.empty()) return;
    // The shell may have opened a file as standard input.
    inputs_.push_back({user, file == kStandardInput ? "/dev/stdin" : file, isRead});
    inputs_.push_back({user, pixel::RawIndex::sidecarOf(file), false});
  }

  static void addAll(Uses& uses, const std::string& user, const fs::path& directory,
                     std::span<const char* const> names) {
    for (const char* name : names) add(uses, user, directory / name);
  }

  static void addDataDirectory(Uses& uses, const std::string& user, const fs::path& directory) {
    if (directory.empty()) return;
    add(uses, user, directory / pixel::kRawFileName);
    for (const ConditionsReader& reader : kConditionsReaders) add(uses, user, directory / reader.file);
  }

  Uses inputs_;
  Uses outputs_;
};

}  // namespace

void refuseFileClashes(const Options& options) { FileUses(options).refuseClashes(); }

void refuseFileClashes(const Options& options, const Registry& registry, const Job& job) {
  FileUses uses(options);
  for (const ModuleConfig& module : job) uses.addModule(*registry.construct(module, 1).declarations);
  uses.refuseClashes();
}

ModuleFiles filesOf(const Declarations& module) {
  FileUses uses;
  uses.addModule(module);
  return uses.files();
}

std::string conditionsFilesOf(const Job& job) {
  std::string lines;
  for (const ModuleConfig& module : job) {
    for (const ConditionsReader& reader : kConditionsReaders) {
      if (module.type != reader.type) continue;
      lines += (fs::path(module.parameters.get<std::string>("data", "")) / reader.file).string() + '\n';
    }
  }
  return lines;
}

}  // namespace hitstream
