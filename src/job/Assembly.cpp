#include "hitstream/job/Assembly.h"

#include <algorithm>
#include <array>
#include <set>

#include "hitstream/framework/detail/Schedule.h"
#include "hitstream/job/JobPaths.h"
#include "hitstream/job/JobText.h"

namespace hitstream {
namespace {

using Values = std::map<std::string, Parameters::Value>;

/// The types that --hits makes needless.
constexpr std::array kRawDataTypes{"FedListFile",  "CablingFile", "GainsFile",
                                   "RawToCluster", "RecHits",     "ErrorSummary"};

Job standardJob() {
  return {{"RawSource", "source"},      {"FedListFile", "feds"},      {"CablingFile", "cabling"},
          {"GainsFile", "gains"},       {"GeometryFile", "geometry"}, {"BeamSpotFile", "beamSpot"},
          {"RawToCluster", "clusters"}, {"RecHits", "hits"},          {"TrackFinder", "tracks"},
          {"VertexFinder", "vertices"}, {"ErrorSummary", "errors"}};
}

std::string commaSeparated(const std::set<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ",") + item;
  return text;
}

/// Whether a key looks like a slip for "type", as "typ", "tpye" and "Type" do.
bool resemblesType(const std::string& key) {
  constexpr std::string_view kRest = "ype";
  if (key.size() > kRest.size() + 2 || !(key.starts_with('t') || key.starts_with('T'))) return false;
  return std::ranges::count_if(kRest, [&](char letter) { return key.find(letter) != std::string::npos; }) >= 2;
}

class Assembly {
 public:
  Assembly(const Registry& registry, const Options& options)
      : registry_(registry), options_(options), job_(options.job.fromStandard ? standardJob() : Job{}) {}

  AssembledJob assemble() {
    const std::vector<ModuleEdit> edits = options_.hits.empty() ? options_.job.edits : editsForHits();
    for (const ModuleEdit& edit : edits) apply(edit);
    removeDisabled();
    setUpSource();
    if (options_.stats) addStageCounts();
    if (!options_.empty) addResults();
    if (!waiting_.empty()) refuseUnknown(*waiting_.front());
    removeDisabled();
    const std::string data = distributeData();
    for (ModuleConfig& module : job_) {
      if (module.type != "Hdf5Output" && module.type != "Histograms") continue;
      module.parameters.set("job", provenance(Schedule(registry_, job_, 1), data));
      module.parameters.set("conditions", conditionsFilesOf(job_));
    }
    return {job_, data};
  }

 private:
  Job::iterator find(const std::string& label) { return std::ranges::find(job_, label, &ModuleConfig::label); }
  Instance inspect(const ModuleConfig& module) const { return registry_.construct(module, 1); }

  bool takesText(const ModuleConfig& module, const std::string& parameter) const {
    return std::ranges::any_of(inspect(module).declarations->parameters, [&](const ParameterInfo& declared) {
      return declared.name == parameter && declared.fallback.getIf<std::string>() != nullptr;
    });
  }

  /// Whether some module writes a product of this type and label.
  bool has(const std::string& type, const std::string& label) const {
    return std::ranges::any_of(job_, [&](const ModuleConfig& module) {
      return std::ranges::any_of(inspect(module).declarations->ports, [&](const Port& port) {
        return port.kind == Port::Kind::Writes && port.label == label && port.typeName() == type;
      });
    });
  }

  std::vector<std::string> labels() const {
    std::vector<std::string> result;
    result.reserve(job_.size());
    for (const ModuleConfig& module : job_) result.push_back(module.label);
    return result;
  }

  [[noreturn]] void refuseUnknown(const ModuleEdit& edit) const {
    for (const auto& [key, setting] : edit.parameters) {
      if (!resemblesType(key)) continue;
      throw InputError("{}: the new module '{}' has no type, but a key '{}'; did you mean 'type'?", edit.places.at(key),
                       edit.label, key);
    }
    std::vector<std::string> known = labels();
    if (!edit.place.starts_with("--set")) known.emplace_back("job");
    throw InputError("{}: the job has no module '{}'{} (A new module needs a type.)", edit.place, edit.label,
                     suggestion(edit.label, known));
  }

  /// The edits with a HitsSource in place of any RawSource from the start, so that its parameters can be set.
  std::vector<ModuleEdit> editsForHits() {
    if (options_.job.fromStandard) find("source")->type = "HitsSource";
    std::vector<ModuleEdit> edits = options_.job.edits;
    for (ModuleEdit& edit : edits) {
      if (edit.type != "RawSource") continue;
      edit.type = "HitsSource";
      edit.outputs.clear();
      for (const char* name : {"input", "preload", "preloadLimit", "readers", "saveFailed"})
        edit.parameters.erase(name);
    }
    return edits;
  }

  void apply(const ModuleEdit& edit) {
    auto module = find(edit.label);
    if (module == job_.end() && edit.type.empty()) {
      waiting_.push_back(&edit);
      return;
    }
    if (module == job_.end()) {
      create(edit.type, edit.label, edit.places.at("type"));
      module = find(edit.label);
    } else if (!edit.type.empty() && edit.type != module->type) {
      *module = {.type = edit.type, .label = edit.label, .place = edit.places.at("type")};
    }
    if (module->place.empty()) module->place = edit.place;
    for (const auto& [name, setting] : edit.parameters) {
      module->parameters.set(name, setting.text && takesText(*module, name) ? *setting.text : setting.value);
      module->places[name] = edit.places.at(name);
    }
    for (const auto& [name, label] : edit.inputs) module->inputs[name] = label;
    for (const auto& [name, label] : edit.outputs) module->outputs[name] = label;
    for (const auto& [name, place] : edit.places) module->places[name] = place;
    if (edit.enabled) enabled_[edit.label] = *edit.enabled;
    if (!edit.before.empty()) moveBefore(edit);
  }

  /// Appends a module, with whatever was said about its label before it existed.
  void create(const std::string& type, const std::string& label, const std::string& place) {
    job_.push_back({.type = type, .label = label, .place = place});
    for (const ModuleEdit* edit : std::exchange(waiting_, {})) apply(*edit);
  }

  void moveBefore(const ModuleEdit& edit) {
    const ModuleConfig moved = *find(edit.label);
    job_.erase(find(edit.label));
    const auto target = find(edit.before);
    if (target == job_.end()) {
      throw InputError("{}: 'before' names '{}', which is not in the job so far{}", edit.places.at("before"),
                       edit.before, suggestion(edit.before, labels()));
    }
    job_.insert(target, moved);
  }

  void removeDisabled() {
    std::erase_if(job_, [&](const ModuleConfig& module) {
      const auto entry = enabled_.find(module.label);
      return entry != enabled_.end() && !entry->second;
    });
    enabled_.clear();
  }

  static void set(ModuleConfig& module, const std::string& flag, const Values& values) {
    for (const auto& [name, value] : values) {
      module.parameters.set(name, value);
      module.places[name] = flag;
    }
  }

  static void setCount(ModuleConfig& module, const std::string& flag, const std::string& name,
                       std::optional<std::uint64_t> count) {
    if (count) set(module, flag, {{name, static_cast<std::int64_t>(*count)}});
  }

  void setInput(ModuleConfig& source) const {
    std::string lines;
    for (const std::string& file : options_.input) lines += (lines.empty() ? "" : "\n") + file;
    if (!lines.empty()) set(source, "--input", {{"input", lines}});
    // A table of hits is always held in memory.
    if (options_.preload && source.type != "HitsSource") set(source, "--preload", {{"preload", true}});
    setCount(source, "--preloadLimit", "preloadLimit", options_.preloadLimit);
  }

  void selectEvents(ModuleConfig& source) const {
    if (!options_.events.empty()) set(source, "--events", {{"events", options_.events}});
    setCount(source, "--skipEvents", "skipEvents", options_.skipEvents);
    if (!options_.shard.empty()) set(source, "--shard", {{"shard", options_.shard}});
    if (!isShippedSource(source)) return;
    setCount(source, "--maxEvents", "jobEvents", options_.jobEvents);
    if ((options_.maxEvents || options_.runForMinutes) && !source.parameters.get<std::string>("shard", "").empty()) {
      throw InputError("{}: a shard that is not given by --shard takes neither --maxEvents nor --runForMinutes",
                       source.places.at("shard"));
    }
  }

  void setUpSource() {
    const auto source = std::ranges::find_if(job_, [&](const ModuleConfig& module) {
      return dynamic_cast<const Source*>(&inspect(module).adapter->module()) != nullptr;
    });
    if (source == job_.end()) throw InputError("the job has no source of events");
    // Conditions from one directory and events from another would be a trap, so the source's counts for all.
    data_ = options_.data.empty() ? source->parameters.get("data", options_.job.data) : options_.data;
    if (data_.empty()) data_ = options_.defaultData;
    if (source->parameters.contains("data")) source->parameters.set("data", data_);

    if (!options_.hits.empty()) set(*source, "--hits", {{"file", options_.hits}});
    setInput(*source);
    selectEvents(*source);
    if (!options_.saveFailed.empty()) set(*source, "--saveFailed", {{"saveFailed", options_.saveFailed}});
    if (options_.empty) job_ = Job{*source};
    if (options_.hits.empty()) return;
    std::erase_if(job_, [](const ModuleConfig& module) {
      return std::ranges::find(kRawDataTypes, module.type) != kRawDataTypes.end();
    });
  }

  /// Adds the module that a flag asks for, unless the job has it, and sets its parameters.
  void require(const std::string& flag, const std::string& type, const std::string& label, const Values& values = {}) {
    if (find(label) == job_.end()) create(type, label, flag);
    ModuleConfig& module = *find(label);
    if (module.type != type) {
      throw InputError("{}: the label '{}' is that of the {} which {} adds", module.place, label, type, flag);
    }
    set(module, flag, values);
  }

  void download(const std::string& flag, const std::string& type, const std::string& label) {
    if (!has("Arrived<" + type + ">", label)) require(flag, type + "ToHost", label + "ToHost");
  }

  void addCounts(const std::string& flag) {
    download(flag, "Tracks", "tracks");
    download(flag, "Vertices", "vertices");
    if (has("EventCounts", "counts")) return;
    require(flag, "ClusterCountsToHost", "clusterCountsToHost");
    require(flag, "Counter", "counts");
  }

  void addStageCounts() {
    const bool reconstructs =
        has("Clusters", "clusters") && has("Hits", "hits") && has("Tracks", "tracks") && has("Vertices", "vertices");
    if (!reconstructs) return;
    require("--stats", "StageCounts", "stats", {{"search", has("Span<SearchCounts>", "tracks")}});
    // In front of the filters, so that it counts the rejected events too.
    const auto stats = find("stats");
    const auto filter = std::find_if(job_.begin(), stats,
                                     [&](const ModuleConfig& module) { return inspect(module).adapter->isFilter(); });
    std::rotate(filter, stats, stats + 1);
  }

  void addHdf5Output() {
    const auto keeps = [&](const char* what) { return options_.keep.contains(what); };
    if (keeps("digis") || keeps("errors")) download("--keep", "Digis", "digis");
    if (keeps("clusters")) download("--keep", "Clusters", "clusters");
    if (keeps("hits")) download("--keep", "Hits", "hits");
    addCounts("--output");
    Values values{{"file", options_.output}};
    if (!options_.keep.empty()) values["keep"] = commaSeparated(options_.keep);
    if (options_.overwrite) values["overwrite"] = true;
    require("--output", "Hdf5Output", "output", values);
  }

  void addHistograms() {
    download("--histogram", "Digis", "digis");
    download("--histogram", "Clusters", "clusters");
    download("--histogram", "Hits", "hits");
    download("--histogram", "Tracks", "tracks");
    download("--histogram", "Vertices", "vertices");
    require("--histogram", "Histograms", "histograms");
    if (ModuleConfig& module = *find("histograms"); !module.parameters.contains("file")) {
      set(module, "--histogram", {{"file", fmt::format("histograms_{}.txt", nameOf(options_.program))}});
    }
  }

  void addResults() {
    if (options_.transfer && has("Tracks", "tracks")) download("--transfer", "Tracks", "tracks");
    if (options_.transfer && has("Vertices", "vertices")) download("--transfer", "Vertices", "vertices");
    // A failed validation ends the job: the tables are still written, to show why, but the later files are not.
    if (!options_.csv.empty()) {
      download("--csv", "Hits", "hits");
      addCounts("--csv");
      require("--csv", "CsvOutput", "csv", {{"directory", options_.csv}});
    }
    if (!options_.output.empty()) addHdf5Output();
    if (options_.validation) {
      addCounts("--validation");
      require("--validation", "CountValidator", "validation");
    }
    if (options_.histogram) addHistograms();
    if (!options_.writeExpected.empty()) {
      addCounts("--writeExpected");
      require("--writeExpected", "ExpectedOutput", "expected", {{"directory", options_.writeExpected}});
    }
  }

  std::string distributeData() {
    bool used = false;
    for (ModuleConfig& module : job_) {
      if (!takesText(module, "data")) continue;
      if (!module.parameters.contains("data")) module.parameters.set("data", data_);
      used = used || module.parameters.get<std::string>("data", "") == data_;
    }
    return used ? data_ : "";
  }

  const Registry& registry_;
  const Options& options_;
  Job job_;
  std::string data_;
  std::map<std::string, bool> enabled_;
  /// Edits of modules that do not exist yet, but that a flag may add.
  std::vector<const ModuleEdit*> waiting_;
};

}  // namespace

void loadPlugins(Registry& registry, const std::vector<std::string>& folders) {
  registry.loadDirectory(Registry::standardDirectory());
  for (const std::string& folder : folders) registry.loadDirectory(folder);
}

AssembledJob assembleJob(const Registry& registry, const Options& options) {
  return Assembly(registry, options).assemble();
}

}  // namespace hitstream
